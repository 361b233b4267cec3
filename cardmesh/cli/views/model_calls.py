"""A run's recorded model calls, for `show --prompts`."""

import json
import sys
from collections.abc import Sequence

from cardmesh import v1 as pb
from cardmesh.cli import terminal


def draw(run: pb.Run, calls: Sequence[pb.ModelCall]) -> None:
    if not calls and run.usage.model_calls:
        terminal.note("No model call was recorded; set `record_prompts: true` on the team.")
    elif not calls:
        terminal.note("This run made no model call.")
    for number, call in enumerate(calls, 1):
        terminal.say()
        terminal.say((f"Call {number}: {call.source} to {call.model}", "bold underline"))
        if call.tools_json:
            _part("tools", call.tools_json)
        for message in map(json.loads, call.messages_json):
            _part(message["role"], _text(message))
        _part("reply", _text(json.loads(call.reply_json or "{}")))


def _part(title: str, text: str) -> None:
    terminal.say((f"[{title}]", "cyan"))
    terminal.write(f"{text}\n", sys.stdout)


def _text(message: dict[str, object]) -> str:
    rest = {key: value for key, value in message.items() if key not in ("role", "content")}
    parts = [message.get("content"), rest and json.dumps(rest, ensure_ascii=False)]
    return "\n".join(str(part) for part in parts if part)
