"""Two operators of a client's event filter, which asyncua gets wrong or lacks."""

from fnmatch import fnmatchcase
from typing import Any

from asyncua import ua
from asyncua.server import monitored_item_service
from asyncua.ua.object_ids import ObjectIds

_BASE_TYPE = ua.NodeId(ua.Int32(ObjectIds.BaseEventType))
_WILDCARDS = {"%": "*", "_": "?", "*": "[*]", "?": "[?]"}


class _Evaluator(monitored_item_service.WhereClauseEvaluator):
    def _eval_el(self, index: int, event: Any) -> Any:
        element = self.elements[index]
        if element.FilterOperator == ua.FilterOperator.OfType:  # A subtype counts too.
            return self._eval_op(element.FilterOperands[0], event) in (event.EventType, _BASE_TYPE)
        return super()._eval_el(index, event)

    def _like_operator(self, string: Any, pattern: str) -> bool:
        text = string.Text if isinstance(string, ua.LocalizedText) else string
        return fnmatchcase(
            str(text), pattern.translate(str.maketrans(_WILDCARDS)).replace("[^", "[!")
        )


def mend_event_filters() -> None:
    """For this whole process: asyncua has no setting for it."""
    monitored_item_service.WhereClauseEvaluator = _Evaluator  # type: ignore[misc]
