"""Getting the answer out of what a model sent back."""

import re
from typing import Any

from cardmesh import payloads
from cardmesh.errors import Invalid

_FENCED = re.compile(r"```[a-zA-Z5]*\s*(\{.*?)(?:```|$)", re.DOTALL)


def without_thinking(reply: str) -> str:
    """The reply after any <think> block. Some templates open the block in the prompt."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def parse_object(reply: str) -> dict[str, Any]:
    """The JSON object in a reply, also if it is fenced, commented or set in prose."""
    try:
        value = payloads.loads(reply)
    except ValueError:
        value = _repaired(reply)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        raise Invalid("the reply holds no JSON object; answer with one JSON object only")
    return value


def _repaired(reply: str) -> Any:
    import json_repair

    if "{" not in reply:
        return None
    fenced = _FENCED.search(reply)
    try:
        repaired = json_repair.loads(fenced[1] if fenced else reply[reply.index("{") :])
        if isinstance(repaired, list):  # Prose after the object was read as more values.
            repaired = next((item for item in repaired if isinstance(item, dict)), None)
        return payloads.loads(payloads.dumps(repaired)) or None
    except (ValueError, RecursionError):
        return None
