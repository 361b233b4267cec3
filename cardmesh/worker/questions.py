"""The wording of a question about an input field."""

import re
from collections.abc import Sequence

from cardmesh.readers.amounts import UNITS
from cardmesh.readers.fields import Field
from cardmesh.readers.phrases import find_phrases
from cardmesh.readers.quantities import has_other_unit
from cardmesh.text.language import localize

_PHRASES = {
    "what": {"en": "What is the {label}?", "zh": "请问{label}是什么？"},
    "several": {"en": "What are the {label}?", "zh": "请问{label}是什么？"},
    "amount": {"en": "What is the {label}?", "zh": "请问{label}是多少？"},
    "count": {"en": "How many {label}?", "zh": "请问{label}是多少？"},
    "units": {"en": "How many {unit}?", "zh": "请问是多少{unit}？"},
    "measure": {"en": "What is the {label}, in {unit}?", "zh": "请问{label}是多少{unit}？"},
    "whether": {"en": "Yes or no: {label}?", "zh": "请回答是或否：{label}？"},
    "unread": {"en": "That answer was not understood.", "zh": "没能理解这个回答。"},
    "unit": {"en": "The value is needed in {unit}.", "zh": "数值需要以{unit}为单位。"},
    "unknown": {"en": "No {label} is called “{value}”.", "zh": "没有找到{label}“{value}”。"},
    "near": {"en": "Did you mean: {names}?", "zh": "您是指：{names}？"},
    "among": {"en": "For example: {names}.", "zh": "例如：{names}。"},
    "refused": {"en": "That cannot be right ({cause}).", "zh": "这个值不对（{cause}）。"},
    "comma": {"en": ", ", "zh": "、"},
}
_PLURAL = re.compile(r"(?:[a-z]{2}(?<![siu])(?<!ia)s|people)$")


class QuestionWording:
    """Sentences about one field. Only `say` quotes a value, so tasks that ask alike read alike."""

    def __init__(self, field: Field, language: str) -> None:
        self._field = field
        self._language = language
        self._own_label = localize(field.mark.label, language)
        label = self._own_label or " ".join(field.name_words)
        self._label = label[:1].lower() + label[1:] if label[1:].islower() else label

    def say(self, phrase: str, **values: str) -> str:
        return localize(_PHRASES[phrase], self._language).format(**{"label": self._label, **values})

    def why(self, request: str, answer: str | None) -> list[str]:
        """Why the value is still missing, given the last answer about it, if there was one."""
        reasons = [] if answer is None else [self.say("unread")]
        if has_other_unit(self._field, request if answer is None else answer):
            reasons.append(self.say("unit", unit=self._unit()))
        return reasons

    def question(self) -> str:
        field = self._field
        if own := localize(field.mark.ask, self._language):
            return own
        if field.kind == "boolean":
            return self.say("whether")
        is_plural = _PLURAL.search(self._label.partition(" of ")[0])
        if field.kind != "number" or field.many:
            return self.say("several" if is_plural else "what")
        *stem, last = field.name_words or [""]
        is_unit = len(last) > 1 and last != "age" and any(last in row for row in UNITS)
        if is_unit and not self._own_label and "per" not in stem:
            if stem and not is_plural:
                label = " ".join(stem).removesuffix(" in")
                return self.say("measure", label=label, unit=self._translated(last))
            if not stem and (is_plural or self._language == "zh"):
                return self.say("units", unit=self._translated(last))
        if is_plural:
            return self.say("count", label=re.sub(r"^(?:n|num) ", "", self._label))
        return self.say("amount")

    def offer(self, choices: Sequence[str], *, near: bool) -> str:
        """The sentence that lists the choices. Empty if the question names them all itself."""
        named = find_phrases(self.question(), [(choice, choice) for choice in choices])
        if not near and {span.value for span in named} >= set(choices):
            return ""
        return self.say("near" if near else "among", names=self.say("comma").join(choices))

    def _unit(self) -> str:
        words = self._field.name_words
        in_name = words[0] if "per" in words else words[-1]
        return localize(self._field.mark.unit, self._language) or self._translated(in_name)

    def _translated(self, unit: str) -> str:
        row = next((row for row in UNITS if unit in row and self._language == "zh"), ())
        return next((spelling for spelling in row if not spelling.isascii()), unit)
