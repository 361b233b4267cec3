"""LangGraph's interrupts as pauses for a person, and a person's responses as what resumes them."""

import json
from collections.abc import Mapping
from typing import Any

from langgraph.types import Interrupt

from cardmesh import v1 as pb
from cardmesh.errors import clip, whole_characters
from cardmesh.schema import payloads

_DECISIONS = ("approve", "edit", "reject")
_QUESTION_KEYS = ("question", "message", "prompt", "text")


def pauses_of(interrupt: Interrupt) -> list[pb.Pause]:
    """One for each tool call that awaits approval, or else one question."""
    value = interrupt.value
    if not (actions := _actions(value)):
        return [pb.Pause(pause_id=interrupt.id, question=_question(interrupt))]
    reviews = value.get("review_configs") or [{}] * len(actions)
    return [
        pb.Pause(
            pause_id=f"{interrupt.id}/{number}",
            question=pb.Question(text=_description(action)),
            call=pb.ToolCall(name=action["name"], arguments_json=_json(action["args"])),
            responses=[d for d in _DECISIONS if d in review.get("allowed_decisions", _DECISIONS)],
        )
        for number, (action, review) in enumerate(zip(actions, reviews, strict=True))
    ]


def response_to(interrupt: Interrupt, settled: Mapping[str, pb.Settlement | pb.Answer]) -> Any:
    """What the interrupt returns to the graph. Each of its pauses must have been settled."""
    responses = [settled[pause.pause_id] for pause in pauses_of(interrupt)]
    if isinstance(answer := responses[0], pb.Answer):
        return _typed(answer.text, interrupt.response_schema)
    decisions = [*map(_decision, _actions(interrupt.value), responses)]
    return {"decisions": decisions} if "action_requests" in interrupt.value else decisions[0]


def _actions(value: Any) -> list[dict[str, Any]]:
    """The calls in a request of HumanInTheLoopMiddleware, in either of its modes."""
    if not isinstance(value, dict):
        return []
    return [value] if value.get("type") == "tool_approval" else value.get("action_requests", [])


def _description(action: dict[str, Any]) -> str:
    """What its author wrote, less the tool and arguments that the middleware puts after that."""
    said = action.get("description", "").removesuffix(f"\nArgs: {action['args']}")
    said = said.removesuffix(f"\n\nTool: {action['name']}")
    return "" if said == "Tool execution requires approval" else clip(said, 4000)


def _decision(action: dict[str, Any], settlement: Any) -> dict[str, Any]:
    if settlement.HasField("reject"):
        return {"type": "reject"} | ({"message": settlement.reject} if settlement.reject else {})
    if settlement.input_json:
        edited = {"name": action["name"], "args": payloads.loads(settlement.input_json)}
        return {"type": "edit", "edited_action": edited}
    return {"type": "approve"}


def _question(interrupt: Interrupt) -> pb.Question:
    """A dict's question comes first, and all else in it follows."""
    value, text, choices = interrupt.value, "", []
    if isinstance(value, dict):
        value = dict(value)
        key = next((key for key in _QUESTION_KEYS if isinstance(value.get(key), str)), None)
        text = value.pop(key) if key else ""
        for key in ("choices", "options"):
            if isinstance(value.get(key), list) and all(isinstance(c, str) for c in value[key]):
                choices += value.pop(key)
    rest = value if isinstance(value, str) else _json(value) if value else ""
    text = clip(f"{text}\n\n{rest}".strip() or "Go on?", 4000)
    return pb.Question(text=text, choices=map(whole_characters, choices), pause_id=interrupt.id)


def _typed(text: str, schema: Any) -> Any:
    """With no schema, a number stays text: it may be a name, such as an order's."""
    try:
        value = payloads.loads(text)
    except ValueError:
        return text
    if isinstance(schema, dict):
        return text if schema.get("type") == "string" else value
    return value if isinstance(value, bool | dict | list) else text


def _json(value: Any) -> str:
    return whole_characters(json.dumps(value, ensure_ascii=False, default=str))
