"""Sentences with their faults written in, as in `Sales {rose|fell} by {4%|14%|4 kg}`."""

import re
from collections.abc import Iterable
from typing import Any

from cardmesh.checker import check

from .corruptions import Tally, Variant

_CHOICE = re.compile(r"\{([^{}|]*)\|([^{}]*)\}")


def evaluate_sentences(sentences: Iterable[str], data: Any) -> Tally:
    """Checks each true sentence against plain JSON, and then each of its faults, one at a time.

    A fault is caught only by a finding that the true sentence does not have.
    """
    tally = Tally()
    for sentence in sentences:
        true = _true(sentence)
        alarms = {(finding.kind, finding.text) for finding in check(true, data)}
        tally.restated["sentence"] += 1
        if alarms:
            tally.flagged.append(Variant("true", true, true))
        for choice in _CHOICE.finditer(sentence):
            before, after = _true(sentence[: choice.start()]), _true(sentence[choice.end() :])
            for wrong in choice[2].split("|"):
                text = before + wrong + after
                tally.corrupted["sentence"] += 1
                if all((finding.kind, finding.text) in alarms for finding in check(text, data)):
                    change = f"{before}[{choice[1]} -> {wrong}]{after}"
                    tally.missed.append(Variant("false", text, change))
    return tally


def _true(sentence: str) -> str:
    return _CHOICE.sub(r"\1", sentence)
