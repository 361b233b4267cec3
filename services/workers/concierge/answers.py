"""Reading a questionnaire's answers: as a row of numbers, as numbered lines, or in words."""

import math
import re
from dataclasses import dataclass, field

from cardmesh.readers import parse_number

from .questionnaire import Questionnaire, any_of, plain, spellings

# A text is first rewritten so that each mention of an item is one private-use character, and each
# answer is a number. After that, a digit can only be an answer.
_ITEM_ZERO = 0xE000
_REST, _NAME = "\ue100", "\ue101"
_LABEL = "[\ue000-\ue100]"
_VALUE = r"(?:(?<![^\s,:(\[=])-(?=\d))?(?<![a-z\d])\d+(?:\.\d+)?(?![a-z\d])"
_GAP = r"(?:[\s,;、/|.。+分-]|and|then|和)+"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_ITEM = r"(?:\b(?:item|question|number|no\.|q)\s?#?|#|问题|第(?=\s?\w{1,3}\s?个?问?[题项条]))\s?"
_NOT_ANSWERS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d+[\s-]?(?:(?:day|week|month|year|hour|time|item|question)s?\b"
    r"(?![ ]?#?\d)|个?[天周月年岁次]|小时)|(?<=\()\d ?(?:-|to) ?\d(?=\))|(?:out of|满分) ?\d+"
    r"|\b(?:i'm|i am|aged?) \d+"
)
_TOTAL = (
    rf"(?:scored?|total|got|result|总分|得分|分数|得了|结果|{_NAME})"
    rf"(?:[ :={_NAME}是为了]|is|was|of|an?|on|the|my|came|back|to|at|as)*({_VALUE})"
    rf"(?: ?/ ?\d+(?! ?/))?(?!\d|(?:{_GAP})\d)"
)
_YES = r"\b(?:yes|yeah|sometimes|often|always|occasionally|a (?:bit|little))\b|(?<!没)有|偶尔|经常"
_EVERY_OTHER = (
    r"(?:\b(?:all|the rest|others|everything)\b|其余|其[他它]|剩下|全[部都是]|^\W*都是)"
    r"(?=(?:\W|are|is|were|of|them|the|my|other|else|items|questions|answers|[的题都全是为选])*\d)"
    r"|(?<=\d) +(?:for|to|on) (?:all|the rest|everything)\b"
)
_NUMBER_WORD = r"\b(?:zero|one|two|three|four|five)\b|[零一二三四五]"
_SHORTEST_ROW = 3


@dataclass
class Sheet:
    """What has been answered so far."""

    form: Questionnaire
    answers: dict[int, int] = field(default_factory=dict)
    total: float | None = None
    """A total that was stated, in place of the answers. NaN if it could be either of two."""
    alerts: set[int] = field(default_factory=set)
    """The items ever voiced or answered positively, even if the answer was refused or changed."""
    refused: dict[int, str] = field(default_factory=dict)
    """By item, what the latest text gave that is no option."""
    surplus: int = 0
    """How many answers the latest text had in a row, if that was too many."""

    @property
    def missing(self) -> list[int]:
        return [item for item in self.form.numbers if item not in self.answers]

    @property
    def is_blank(self) -> bool:
        return not (self.answers or self.refused or self.surplus) and self.total is None

    def is_at_a_loss(self, text: str) -> bool:
        """Whether `text`, once read, has two totals, or more answers than were placed."""
        if self.total is not None:
            return math.isnan(self.total)
        found = len(_values(self._rewrite(plain(text))))
        placed = len(self.answers) + len(self.refused) + self.surplus
        return bool(self.missing) and found > placed

    def read(self, text: str, *, asked: bool) -> None:
        """Takes in one message. Unless it was `asked` for answers, a stray number is not one."""
        self.refused, self.surplus = {}, 0
        text = re.sub("[\ue000-\ue1ff]", " ", plain(text))
        self.alerts |= self.form.voiced(text)
        text = self._take_total(self._rewrite(text), asked)

        head, *labelled = re.split(f"({_LABEL})", text)
        rest = None
        for label, part in zip(labelled[::2], labelled[1::2], strict=True):
            if label != _REST:
                self._take_item(ord(label) - _ITEM_ZERO, part)
            elif len(values := _values(part) or _values(head)) == 1:
                rest = values[0]
            else:
                head += part
        # "The rest" would overwrite an answer whose item code could not tell.
        if rest is None or len(_values(text)) > len(labelled) // 2:
            self.take_row(self._row(head, asked and not labelled))
        else:
            for item in set(self.missing) - set(self.refused):
                self._answer(item, rest)

    def take_row(self, row: list[float | None]) -> None:
        """Takes answers in order: to every item if there are as many, else to the missing ones."""
        items = list(self.form.numbers) if len(row) >= len(self.form.items) else self.missing
        before = dict(self.answers)
        for item, value in zip(items, row, strict=False):
            if value is not None:
                self._answer(item, value)
        if len(row) > len(items):  # There is no telling which is the extra one.
            self.answers, self.refused, self.surplus = before, {}, len(row)
            for item, value in zip(reversed(items), reversed(row), strict=False):
                if value is not None and self.form.is_positive(item, value):
                    self.alerts.add(item)

    def _answer(self, item: int, value: float) -> None:
        if self.form.is_positive(item, value):
            self.alerts.add(item)
        if value in self.form.values and item in self.form.numbers:
            self.answers[item] = int(value)
        else:
            self.answers.pop(item, None)
            self.refused[item] = f"{value:g}"

    def _take_item(self, item: int, part: str) -> None:
        values = list(
            dict.fromkeys(_values(part.strip(" \n:-").partition("\n")[0]) or _values(part))
        )
        for value in values:
            self._answer(item, value)
        if len(values) > 1:
            self.answers.pop(item, None)
            self.refused[item] = "/".join(f"{value:g}" for value in values)
        elif not values and re.search(_YES, part):
            self.alerts.add(item)

    def _take_total(self, text: str, asked: bool) -> str:
        match = re.search(_TOTAL, text)
        if not match and len(_values(text)) == 1 and not re.search(_LABEL, text):
            correcting = asked and self.total is not None
            unit = "" if correcting else rf" ?(?:分|points?|(?:on|in|for)(?: the| my)? *{_NAME})"
            match = None if self.answers else re.search(f"({_VALUE}){unit}", text)
        if not match or (asked and self.answers and self.total is None):
            return text
        if len(match[1]) == len(self.form.items) > _SHORTEST_ROW and match[1].isdigit():
            return text  # The answers, with nothing between them.
        rest = text[: match.start()] + " " + text[match.end() :]
        is_rivalled = len(_values(rest)) == 1 and not re.search(_LABEL, rest)
        self.total = math.nan if is_rivalled else float(match[1])
        return rest

    def _row(self, text: str, asked: bool) -> list[float | None]:
        sizes = (len(self.missing), len(self.form.items))
        packed = [run for run in re.findall(r"(?<!\d)\d{3,}(?!\d)", text) if len(run) in sizes]
        if len(packed) == 1 and self.form.values[-1] < 10:
            return [float(digit) for digit in packed[0]]
        # A skipped answer keeps its place, so that those after it do not move up.
        entry = rf"(?:{_VALUE}|(?<![^\s,、])(?:[?_x]|n/a|skip|跳过)(?![^\s,、]))"
        text = re.sub(r"(?<=,)\s*(?=,)", "?", text)
        runs = [re.findall(entry, m[0]) for m in re.finditer(rf"{entry}(?:{_GAP}{entry})*", text)]
        shortest = min(_SHORTEST_ROW, len(self.form.items))
        rows = [run for run in runs if len(run) >= shortest]
        if not rows and asked:
            is_bare = not re.search(r"[^\W\d]", re.sub(f"{entry}|{_GAP}", "", text))
            rows = runs if is_bare or sum(map(len, runs)) == len(self.missing) else []
            if len(self.missing) == 1 and not rows and re.search(_YES, text):
                self.alerts.update(self.missing)
        return [float(each) if each[-1].isdigit() else None for row in rows for each in row]

    def _rewrite(self, text: str) -> str:
        form = self.form
        for number, item in enumerate(form.items, 1):
            text = re.sub(
                rf"(?:(?m:^)\W*{number}\W*)?{any_of(spellings(item))}", _label(number), text
            )
        text = re.sub(any_of([form.name, *form.aliases]), f" {_NAME} ", text)
        text = re.sub(any_of(spellings(form.instruction)), " ", text)
        words = [(w, o.value) for o in form.options for w in (*spellings(o.text), *o.aliases)]
        # An option such as "1-2 days" would otherwise be struck out as a duration.
        text = re.sub(rf"({any_of(w for w, _ in words)})|{_NOT_ANSWERS}", r" \1 ", text)
        for word, value in sorted(words, key=lambda pair: -len(pair[0])):
            # "Not every day" is no option, though it is no denial either.
            text = re.sub(rf"(?:\bnot|不是|没有) *{any_of([word])}", " sometimes ", text)
            text = re.sub(any_of([word]), f" {value} ", text)
        if re.fullmatch(rf"(?:{_NUMBER_WORD}|\W)+", text):
            text = re.sub(_NUMBER_WORD, lambda m: f" {parse_number(m[0])} ", text)
        text = re.sub(r"(?<![a-z])(?:zero(?:e?s)?)(?![a-z])", "0", text)
        return self._mark_items(text)

    def _mark_items(self, text: str) -> str:
        def numbered(match: re.Match[str]) -> str:
            return _label(min(int(parse_number(match[1])), 255))

        text = re.sub(
            r"\b(?:items|questions) ((?:\d\d?(?:, ?| ))+and \d\d?)",
            lambda m: re.sub(r"(\d+)", numbered, m[1]),
            text,
        )
        text = re.sub(
            rf"{_ITEM}(\d\d?(?!\d)|十[一二三四五六七八九]?|[一二三四五六七八九])", numbered, text
        )
        places = {**{w: n for n, w in enumerate(_ORDINALS, 1)}, "last": len(self.form.items)}
        text = re.sub(
            rf"\b({'|'.join(places)}) (?:item|question|one)\b", lambda m: _label(places[m[1]]), text
        )
        text = re.sub("最后一[题项条]", _label(len(self.form.items)), text)

        text = re.sub(rf"(?<=[:{_NAME}]) *(?=1\D.*\n\W*2\D)", "\n", text)
        lines = r"(?m)^[ *•-]*(\d\d?)"
        alone = rf"(?= *{_VALUE} *分?[ ,;.。]*$)"
        if len(re.findall(rf"{lines}(?:[ \t]+-?|[、,-]){alone}", text)) > 1:
            text = re.sub(rf"{lines}(?:[ \t]+-?|[、,-]){alone}", numbered, text)
        if len(re.findall(r"(?<![\d.])\d\d?\.\d(?![\d.])", text)) > 1:
            text = re.sub(r"(?<![\d.])(\d\d?)\.(?=\d(?![\d.]))", numbered, text)
        text = re.sub(rf"{lines}(?:\.{alone}|[.、)](?= *[^\W\d]))", numbered, text)
        text = re.sub(r"(?<![\d.(])(\d\d?) ?(?:[:=)](?= *-?\w)|\. (?= *-?\d))", numbered, text)

        # "2 for item 9" and "item 9 scored 2" are both "item 9: 2".
        text = re.sub(rf"({_VALUE}) +(?:on|for|to) +(?:the +)?({_LABEL})", r"\2 \1", text)
        text = re.sub(rf"({_LABEL})[ 题项条我i]*(?:scored?|got|得分|得了)", r"\1", text)
        # "Items 8 and 9 are both 2" gives the answer to each.
        text = re.sub(
            rf"((?:{_LABEL}(?:[ ,、题和]|and)*){{2,}})"
            r"(?:are|were|both|all|[ :都均是为选])+(?=(\d+))",
            lambda m: f" {m[2]} ".join(re.findall(_LABEL, m[1])) + " ",
            text,
        )
        return re.sub(_EVERY_OTHER, _REST, text)


def _label(item: int) -> str:
    return f" {chr(_ITEM_ZERO + item)} "


def _values(text: str) -> list[float]:
    return [float(value) for value in re.findall(_VALUE, text)]
