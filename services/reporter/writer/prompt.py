"""What the writer's model is told."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path

from cardmesh import v1 as pb
from cardmesh.errors import clip
from cardmesh.models.prompting import the_date
from cardmesh.models.prompts import Prompt
from cardmesh.text.markdown import plain

from .sheet import MOST_NOTICES, Sheet, as_data

_PROMPTS = Path(__file__).parent / "prompts"
_MOST_ROOM = 60_000
_PREFERENCES = 5


@cache
def built_in(name: str) -> str:
    return (_PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()


def rules_for(request: pb.ComposeRequest, sheet: Sheet) -> str:
    names = ["rules", "strict" if request.style.strict else "open"]
    names += ["notices"] * bool(sheet.notices) + ["caveats"] * bool(sheet.caveats)
    return "\n".join(map(built_in, names))


def first_prompt(
    request: pb.ComposeRequest, sheet: Sheet, notices: Sequence[str], room: int
) -> Prompt:
    """The conversation, the data and the request, in about `room` characters."""
    room, style = min(room, _MOST_ROOM), request.style
    wishes = "; ".join(clip(plain(wish), 200) for wish in request.preferences[-_PREFERENCES:])
    # A team's own prompt replaces the opening. The rules stay, because code relies on them.
    system = [
        style.prompt or built_in("writer"),
        rules_for(request, sheet),
        style.voice and f"Your voice: {style.voice}",
        style.instructions,
        wishes and f"The user's wishes, of which the last counts most: {wishes}",
        request.today and the_date(date.fromisoformat(request.today), request.timezone),
    ]
    messages = [{"role": "system", "content": "\n\n".join(filter(None, system))}]
    share = max(80, room // 8 // max(1, len(request.history)))
    for turn in (each for each in request.history if each.goal and each.reply):
        messages.append({"role": "user", "content": clip(turn.goal, share)})
        messages.append({"role": "assistant", "content": clip(turn.reply, share)})
    names = dict.fromkeys(notices[:MOST_NOTICES], "Shown to the user anyway")
    names |= {fact.text: f"Notice {number}" for number, fact in enumerate(sheet.notices, 1)}
    names |= {fact.text: f"Caveat {number}" for number, fact in enumerate(sheet.caveats, 1)}
    said = [as_data(f"{name}: {clip(text, max(80, room // 40))}") for text, name in names.items()]
    goal = clip(request.goal, room // 4)
    room -= sum(map(len, [goal, *said, *(message["content"] for message in messages)]))
    asked = f"The request: {goal}" if goal else "Sum this up."
    language = "\n用中文回答。" if request.language == "zh" else ""
    data = "\n".join(["<data>", sheet.text(max(room, 200)), *said, "</data>"])
    return Prompt([*messages, {"role": "user", "content": f"{data}\n\n{asked}{language}"}])


def rewrite_prompt(first: Prompt, draft: str, faults: Sequence[tuple[str, str]]) -> Prompt:
    """Asks for the sentences with these faults again, and for nothing else."""
    listed = [f"{n}. {sentence}\n   {fault}" for n, (sentence, fault) in enumerate(faults, 1)]
    ask = "\n".join([built_in("rewrite"), "", *listed])
    more = [{"role": "assistant", "content": draft}, {"role": "user", "content": ask}]
    return Prompt([*first.messages, *more])
