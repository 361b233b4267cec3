"""What the writer's model is told: its rules, and a table of facts with short ids."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import islice
from pathlib import Path

from cardmesh import v1 as pb
from cardmesh.errors import clip
from cardmesh.models.prompting import the_date
from cardmesh.schema.walking import Schema
from cardmesh.text.markdown import plain

from ..facts.outline import Node
from ..facts.results import Result, encodable
from ..template.page import has_unit
from ..template.sections import Section

MAX_SECTION_LENGTH = 1500
"""In characters. Ollama's grammars take no bound much larger."""

_PROMPTS = Path(__file__).parent / "prompts"
_LANGUAGES = {"en": "Write in the language of the request.", "zh": "Write in Chinese. 用中文写。"}
_EXAMPLES = {"en": '"The total is {f0}."', "zh": '"总数为{f0}。"'}
_FACTS_PER_SECTION = 40
_REQUIRED_PER_SECTION = 12
_VALUE_LENGTH = 200
_NOTICES = 200
_RECENT = 3
_PREFERENCES = 5


@dataclass(frozen=True)
class FactEntry:
    """One line of the table of facts."""

    id: str
    leaf: Node
    caption: str
    is_required: bool

    @property
    def line(self) -> str:
        fact = self.leaf.fact
        value = clip(" to ".join(end.text for end in self.leaf.facts), _VALUE_LENGTH)
        if fact.mark.sensitive:
            value = "(private)"
        elif isinstance(fact.value, str):
            value = json.dumps(value, ensure_ascii=False)
        unit = fact.unit if has_unit(fact) else ""
        flag = "KEY" if self.is_required else ""
        return _as_data(
            " ".join(filter(None, [f"{{{self.id}}}", flag, self.caption, "=", value, unit]))
        )


class WriterPrompt:
    """The prompt for one report. The sections are known to the model as s1, s2 and so on."""

    def __init__(
        self, request: pb.ComposeRequest, sections: Sequence[Section], results: Sequence[Result]
    ) -> None:
        self.request = request
        self.sections = {f"s{number}": section for number, section in enumerate(sections, 1)}
        self.entries: dict[str, FactEntry] = {}
        self.shown: dict[str, list[FactEntry]] = {}
        """The entries that the latest prompt had room for, by section."""
        self._offered = {key: self._enter(section) for key, section in self.sections.items()}
        self.notices = list(islice((f for result in results for f in result.notices), _NOTICES))
        said = [*(fact.text for fact in self.notices if not fact.mark.sensitive), *request.gaps]
        self._said = list(dict.fromkeys(said))[:_RECENT]

    @property
    def schema(self) -> Schema:
        text = {"type": "string", "maxLength": MAX_SECTION_LENGTH}
        return {
            "type": "object",
            "properties": dict.fromkeys(self.sections, text),
            "required": list(self.sections),
            "additionalProperties": False,
        }

    @property
    def system(self) -> str:
        """A team's own prompt replaces the opening. The rules stay, as code relies on them."""
        request, style = self.request, self.request.style
        parts = [
            style.prompt or built_in("writer"),
            built_in("rules"),
            f"An id is used like this: {_EXAMPLES[self._language]}",
            f"Your voice: {style.voice}" if style.voice else "",
            style.instructions,
            request.today and the_date(date.fromisoformat(request.today), request.timezone),
        ]
        return "\n\n".join(filter(None, parts))

    def user_message(self, room: int) -> str:
        """The request and the facts, in about `room` characters."""
        request, short = self.request, max(40, room // 40)
        lines = [f"The request: {clip(plain(request.goal), room // 4)}"]
        if wishes := [clip(plain(wish), short) for wish in request.preferences[-_PREFERENCES:]]:
            lines.append(f"The user's wishes, of which the last counts most: {'; '.join(wishes)}")
        lines.append("<data>")
        for turn in request.history[-_RECENT:]:
            # Not the reply: it was a report, and so may hold sensitive values.
            found = "; ".join(task.summary for task in turn.tasks if task.summary)
            lines.append(_as_data(f"Earlier request: {clip(turn.goal, short)}"))
            lines += [_as_data(f"Found then: {clip(found, short)}")] if found else []
        lines += [_as_data(f"Already said: {clip(text, short)}") for text in self._said]
        share = (room - sum(map(len, lines))) // len(self.sections)
        for key, section in self.sections.items():
            shown = self.shown[key] = _within(self._offered[key], share)
            lines.append(_as_data(f"Facts for section {key}: {section.title}"))
            lines += [entry.line for entry in shown]
            if len(shown) < sum(1 for _, node in section.parts for _ in node.leaves()):
                lines.append("(There are more facts, so draw no conclusion about all of them.)")
        return "\n".join([*lines, "</data>", _LANGUAGES[self._language]])

    @property
    def _language(self) -> str:
        return "zh" if self.request.language == "zh" else "en"

    def _enter(self, section: Section) -> list[FactEntry]:
        """Gives ids to a section's facts: the key figures, then single values, then rows."""
        repeats = Counter(result.skill for result, _ in section.parts)
        found = [
            (leaf, f"{caption} [{result.name}]" if repeats[result.skill] > 1 else caption, listed)
            for result, node in section.parts
            for leaf, caption, listed in _captioned(node, (), is_listed=False, is_private=False)
        ]
        found.sort(key=lambda each: (each[2], not each[0].fact.mark.key))
        entries: list[FactEntry] = []
        for leaf, caption, is_listed in islice(found, _FACTS_PER_SECTION):
            is_key = leaf.fact.mark.key and not is_listed and len(entries) < _REQUIRED_PER_SECTION
            entries.append(FactEntry(f"f{len(self.entries) + 1}", leaf, caption, is_key))
            self.entries[entries[-1].id] = entries[-1]
        return entries


@cache
def built_in(name: str) -> str:
    return (_PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()


def _captioned(
    node: Node, path: tuple[str, ...], *, is_listed: bool, is_private: bool
) -> Iterator[tuple[Node, str, bool]]:
    """Each leaf, what to call it, and whether it is in a list."""
    if node.label and not is_private:  # The keys of a sensitive map are sensitive too.
        path = (*path, node.label)
    if node.kind == "leaf":
        about = () if is_private else node.fact.about
        caption = " / ".join(dict.fromkeys([*about, *path]))
        yield node, clip(caption, _VALUE_LENGTH), is_listed
    for child in node.children:
        yield from _captioned(
            child,
            path,
            is_listed=is_listed or node.kind == "list",
            is_private=is_private or node.sensitive,
        )


def _within(entries: Sequence[FactEntry], room: int) -> list[FactEntry]:
    for count, entry in enumerate(entries):
        room -= len(entry.line) + 1
        if room < 0 and count:
            return list(entries[:count])
    return list(entries)


def _as_data(text: str) -> str:
    """One line that cannot close the block of data."""
    return encodable(plain(text).replace("<", "＜"))
