"""A JMESPath search that also tells how it got to its result."""

from typing import Any

import jmespath
from jmespath.visitor import TreeInterpreter


class Trace(TreeInterpreter):  # type: ignore[misc]
    """`picked` holds the identity of each row that was taken, by its place, from among several.

    `met_nothing` says that the reply itself has a null or an empty list on the way. JMESPath
    gives None for a misspelled name too.
    """

    def __init__(self, expression: str, reply: Any) -> None:
        super().__init__()
        self.picked: set[int] = set()
        self.met_nothing = reply in (None, [], {})
        self.found = self.visit(jmespath.compile(expression).parsed, reply)

    def visit_field(self, node: dict[str, Any], value: Any) -> Any:
        found = super().visit_field(node, value)
        self.met_nothing |= (
            isinstance(value, dict) and node["value"] in value and found in (None, [])
        )
        return found

    def visit_index(self, node: dict[str, Any], value: Any) -> Any:
        found = super().visit_index(node, value)
        if isinstance(found, dict | list) and len(value) > 1:
            self.picked.add(id(found))
        return found
