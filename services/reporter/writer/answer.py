"""The answer as it grows: the writer's sentences, and which of them stand."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..template.page import Page
from .filling import Span
from .review import Reviewed, Reviewer
from .sentences import Sentence, sentences

_EVIDENCE = re.compile(r"(?i)\{\s*evidence\s*[:：]([^{}]*)\}")
_TOLD = re.compile(r"(?i)\s*\{\s*told\s*[:：]([^{}]*)\}")
_NUMBERS = re.compile(r"(?i)\{\s*numbers\s*:\s*1([,.'’\s])234([,.])5\s*\}")
_NUMBERED = re.compile(r"(?m)^\s*(\d+)[.)、]\s*(.*)$")
_MIN_REPEAT = 20
"""Shorter texts, such as "Rest day", are rightly said again."""


class Answer:
    def __init__(self, reviewer: Reviewer, said: Iterable[str], *, is_strict: bool) -> None:
        """A sentence that only repeats an earlier one, or a part of what is `said`, is skipped."""
        self.draft = ""
        """As much of the model's text as has been reviewed."""
        self.evidence: set[int] | None = None
        """The numbers of the parts that the writer wants shown, if it has named them."""
        self._reviewer = reviewer
        self._said = [*map(_letters, said)]
        self._is_strict = is_strict
        self._reviewed: list[Reviewed] = []
        self._separators = ",."

    def extend(self, draft: str, *, is_over: bool = False, has_paused: bool = False) -> None:
        """Reviews the whole sentences that are new in `draft`. One that differs starts afresh."""
        if not draft.startswith(self.draft):
            self.draft, self.evidence, self._reviewed, self._separators = "", None, [], ",."
        for sentence in sentences(draft, len(self.draft), is_over=is_over, has_paused=has_paused):
            self.draft += "".join(sentence)
            self._reviewed.append(self._review(sentence, self._reviewed))

    @property
    def faults(self) -> list[tuple[str, str]]:
        return [(each.sentence.text, each.fault) for each in self._reviewed if each.fault]

    @property
    def told(self) -> set[int]:
        """The caveats that the writer says it has given. A lost sentence may have been one."""
        numbers = re.findall(r"\d{1,4}", " ".join(_TOLD.findall(self.draft)))
        return set() if self.left_out else set(map(int, numbers))

    @property
    def left_out(self) -> int:
        return sum(bool(each.fault) or self._is_barred(each) for each in self._reviewed)

    def mend(self, reply: str) -> None:
        """Puts the model's new sentences in the places of the faulty ones."""
        places = [at for at, each in enumerate(self._reviewed) if each.fault]
        new = {int(number): text for number, text in _NUMBERED.findall(reply)}
        if not new:
            lines = [line for line in reply.splitlines() if line.strip()]
            new = dict(enumerate(lines if len(lines) == len(places) else [], 1))
        for number, at in reversed(list(enumerate(places, 1))):
            if _letters(text := new.get(number, "").strip()):
                first, *rest = sentences(text, 0, is_over=True, has_paused=False)
                mended: list[Reviewed] = []
                for sentence in (first._replace(lead=self._reviewed[at].sentence.lead), *rest):
                    others = [*self._reviewed[:at], *mended]
                    mended.append(self._review(sentence, others, self._reviewed[at + 1 :]))
                self._reviewed[at : at + 1] = mended

    def page(self, *, is_final: bool) -> tuple[Page, list[Span]]:
        """The text and its commentary. Until it `is_final`, it stops at a sentence to be mended."""
        page, commentary, unused = Page(), [], None
        for each in self._reviewed:
            if each.fault and not is_final:
                break
            lead = each.sentence.lead if unused is None else _lead(unused, each.sentence.lead)
            is_in_a_table = page.text.endswith("|") and lead.count("\n") == 1
            if each.fault and each.sentence.text.startswith("|") and not is_in_a_table:
                each = _as_blank_header(each)
            if each.fault or not each.page or self._is_barred(each):
                unused = lead
                continue
            page, unused = page + (lead if page else lead.lstrip()), None
            commentary += [(len(page.text) + a, len(page.text) + b) for a, b in each.commentary]
            page += self._localized(each)
        return page, commentary

    def _localized(self, reviewed: Reviewed) -> Page:
        """Its numbers with the separators that the writer chose. No offset moves."""
        text, table = reviewed.page.text, str.maketrans(",.", self._separators)
        for start, end in reviewed.amounts:
            text = text[:start] + text[start:end].translate(table) + text[end:]
        return replace(reviewed.page, text=text)

    def _review(
        self, sentence: Sentence, before: Sequence[Reviewed], after: Sequence[Reviewed] = ()
    ) -> Reviewed:
        sentence = sentence._replace(text=sentence.text.replace("｛", "{").replace("｝", "}"))
        if chosen := _EVIDENCE.search(sentence.text):
            self.evidence = set(map(int, re.findall(r"\d{1,4}", chosen[1])))
            rest = _EVIDENCE.sub("", sentence.text).strip()
            sentence = sentence._replace(text=rest if rest.strip("*_`") else "")
        if style := _NUMBERS.search(sentence.text):
            self._separators = style[1].replace(" ", "\N{NO-BREAK SPACE}") + style[2]
            sentence = sentence._replace(text=_NUMBERS.sub("", sentence.text).strip())
        if _TOLD.search(sentence.text):
            sentence = sentence._replace(text=_TOLD.sub("", sentence.text).strip())
        if not sentence.text:
            return Reviewed(sentence)
        context = "".join(each.sentence.lead + each.page.text for each in before)
        reviewed = self._reviewer.review(sentence, context)
        letters = _letters(reviewed.page.text or sentence.text)
        others = (_letters(each.page.text) for each in (*before, *after) if not each.fault)
        is_notice = any(c.fact.mark.notice and "{" in sentence.text for c in reviewed.page.cites)
        is_repeat = (not is_notice and any(letters in said for said in self._said)) or (
            letters in others and "\n" not in sentence.lead.replace("\n\n", "")
        )
        if len(letters.encode()) >= _MIN_REPEAT and is_repeat:
            return replace(reviewed, page=Page(), fault="", is_unchecked=False)
        return reviewed

    def _is_barred(self, reviewed: Reviewed) -> bool:
        return self._is_strict and reviewed.is_unchecked and not reviewed.fault


def _as_blank_header(lost: Reviewed) -> Reviewed:
    """Without a header, the rows below would be no table."""
    return Reviewed(lost.sentence, Page(" ".join(re.findall(r"(?<!\\)\|", lost.sentence.text))))


def _lead(unused: str, own: str) -> str:
    """What goes before a sentence when the one before it was left out."""
    if "\n" not in own:
        return unused
    return "\n" * max(unused.count("\n"), own.count("\n")) + own.rpartition("\n")[2]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
