"""What OPC UA clients see. Names follow OPC 40100 where it has one; the types are plain ones."""

import copy
import json
from collections import deque
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self

from asyncua import ua
from asyncua.common.node import Node
from asyncua.server.event_generator import EventGenerator
from asyncua.server.server import Server
from asyncua.ua.object_ids import ObjectIds
from asyncua.ua.status_codes import StatusCodes

NAMESPACE = "urn:linesvc:1"

_Type = ua.VariantType
_LAST = "VisionSystem.ResultManagement.LastResult"
_ALARMS = "VisionSystem.Alarms"
_RESULT = {
    "ResultId": _Type.String,
    "PartId": _Type.String,
    "Side": _Type.String,
    "ProductId": _Type.String,
    "InternalRecipeId": _Type.String,
    "CreationTime": _Type.DateTime,
    "IsSimulated": _Type.Boolean,
    "Verdict": _Type.String,
    "Route": _Type.String,
    "Summary": _Type.String,
    "ResultContent": _Type.String,
}
_VARIABLES = {
    "VisionSystem.VisionStateMachine.CurrentState": _Type.String,
    "VisionSystem.State": _Type.String,
    "VisionSystem.IsSimulated": _Type.Boolean,
    _ALARMS: _Type.String,
    "VisionSystem.Counters.Pass": _Type.UInt64,
    "VisionSystem.Counters.Reject": _Type.UInt64,
    "VisionSystem.Counters.Uninspected": _Type.UInt64,
    **{f"{_LAST}.{name}": kind for name, kind in _RESULT.items()},
}


class Nodes:
    """Each node's ID is its path, with dots between the names."""

    def __init__(self, variables: Mapping[str, Node], events: EventGenerator) -> None:
        self._variables = variables
        self._events = events
        self._shown: deque[str] = deque(maxlen=1000)

    @classmethod
    async def create(cls, server: Server) -> Self:
        index = await server.register_namespace(NAMESPACE)
        nodes = {"": server.nodes.objects}

        def named(path: str) -> tuple[ua.NodeId, ua.QualifiedName]:
            name = ua.QualifiedName(path.rpartition(".")[2], index)
            return ua.NodeId.from_string(f"ns={index};s={path}"), name

        async def parent_of(path: str) -> Node:
            parent = path.rpartition(".")[0]
            if parent not in nodes:
                nodes[parent] = await (await parent_of(parent)).add_object(*named(parent))
            return nodes[parent]

        waiting = ua.StatusCode(ua.UInt32(StatusCodes.BadWaitingForInitialData))
        for path, kind in _VARIABLES.items():
            empty = ua.Variant([] if path == _ALARMS else ua.get_default_value(kind), kind)
            nodes[path] = await (await parent_of(path)).add_variable(*named(path), empty)
            await nodes[path].write_value(ua.DataValue(StatusCode=waiting))
        await nodes[_ALARMS].write_value_rank(ua.ValueRank.OneDimension)
        base = server.nodes.base_event_type
        event_type = await base.add_object_type(*named("ResultReadyEventType"))
        for name, kind in _RESULT.items():
            empty = ua.Variant(ua.get_default_value(kind), kind)
            field = await event_type.add_property(*named(f"ResultReadyEventType.{name}"), empty)
            await field.set_modelling_rule(True)  # Or clients take it for the type's own.
        events = await server.get_event_generator(event_type)
        events.event.SourceNode = nodes["VisionSystem"].nodeid
        events.event.SourceName = "VisionSystem"
        await nodes["VisionSystem"].set_event_notifier([ua.EventNotifier.SubscribeToEvents])
        await server.nodes.server.add_reference(nodes["VisionSystem"], ObjectIds.HasNotifier)
        return cls(nodes, events)

    async def show_state(self, state: dict[str, Any], alarms: list[dict[str, str]]) -> None:
        word = state["state"]
        phase = "Operational" if word in ("RUNNING", "WARNING") else "Error"
        values = {
            "VisionStateMachine.CurrentState": (
                "Preoperational" if word == "NOT_READY" and not alarms else phase
            ),
            "State": word,
            "IsSimulated": state["isSimulated"],
            "Alarms": [f"{alarm['code']} {alarm['summary']}" for alarm in alarms],
            **{f"Counters.{verdict.title()}": count for verdict, count in state["counts"].items()},
        }
        await self._write("VisionSystem", values)

    async def show_result(self, result: dict[str, Any]) -> None:
        values = {
            "PartId": result["partId"],
            "Side": result["side"] or "",
            "ProductId": result["productId"] or "",
            "InternalRecipeId": result["recipeId"],
            "CreationTime": datetime.fromisoformat(result["creationTime"]),
            "IsSimulated": result["isSimulated"],
            "Verdict": result["verdict"],
            "Route": result["route"] or "",
            "Summary": result["summary"],
            "ResultContent": json.dumps(result),
            "ResultId": result["resultId"],  # Last: a client that it wakes finds the rest new.
        }
        if result["resultId"] not in self._shown:
            self._shown.append(result["resultId"])
        if result["resultId"] == self._shown[-1]:  # Not an earlier tire's corrected route.
            await self._write(_LAST, values)
        for name, value in values.items():
            setattr(self._events.event, name, value)
        await self._events.trigger(message=f"{result['verdict']} {result['partId']}")
        # A client may listen at the source instead of at the server. It is the same event.
        at_source = copy.copy(self._events.event)
        at_source.emitting_node = at_source.SourceNode
        await self._events.isession.subscription_service.trigger_event(at_source)

    async def _write(self, parent: str, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            path = f"{parent}.{name}"
            await self._variables[path].write_value(ua.Variant(value, _VARIABLES[path]))
