"""Two operators of a client's event filter, which asyncua gets wrong or lacks."""

from fnmatch import fnmatchcase
from logging import Logger
from typing import Any

from asyncua import ua
from asyncua.server import monitored_item_service
from asyncua.server.address_space import AddressSpace
from asyncua.server.monitored_item_service import WhereClauseEvaluator
from asyncua.ua.object_ids import ObjectIds

_BASE_TYPE = ua.NodeId(ua.Int32(ObjectIds.BaseEventType))
_WILDCARDS = {"%": "*", "_": "?", "*": "[*]", "?": "[?]"}


class _Evaluator:
    """Puts the answers of those two in their places, and leaves the rest to asyncua."""

    def __init__(self, logger: Logger, nodes: AddressSpace, clause: ua.ContentFilter) -> None:
        self._logger, self._nodes, self._clause = logger, nodes, clause

    def eval(self, event: Any) -> bool:
        elements = [_answered(element, event) for element in self._clause.Elements]
        return WhereClauseEvaluator(self._logger, self._nodes, ua.ContentFilter(elements)).eval(
            event
        )


def _answered(element: ua.ContentFilterElement, event: Any) -> ua.ContentFilterElement:
    match element.FilterOperator, [_value_of(each, event) for each in element.FilterOperands]:
        case ua.FilterOperator.OfType, [wanted]:  # A subtype counts too.
            answer = wanted in (event.EventType, _BASE_TYPE)
        case ua.FilterOperator.Like, [value, str(pattern)]:
            text = value.Text if isinstance(value, ua.LocalizedText) else value
            glob = pattern.translate(str.maketrans(_WILDCARDS)).replace("[^", "[!")
            answer = text is not None and fnmatchcase(str(text), glob)
        case _:
            return element
    sides = [ua.LiteralOperand(ua.Variant(each)) for each in (answer, True)]
    return ua.ContentFilterElement(ua.FilterOperator.Equals, sides)


def _value_of(operand: Any, event: Any) -> Any:
    """That of a literal or of an event's field, and else None."""
    if isinstance(operand, ua.LiteralOperand) and operand.Value is not None:
        return operand.Value.Value
    if isinstance(operand, ua.SimpleAttributeOperand) and operand.BrowsePath:
        return getattr(event, operand.BrowsePath[0].Name or "", None)
    return None


def mend_event_filters() -> None:
    """For this whole process: asyncua has no setting for it."""
    monitored_item_service.WhereClauseEvaluator = _Evaluator  # type: ignore[misc, assignment]
