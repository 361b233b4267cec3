"""Names that a worker knows, and those that a text comes close to."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from cardmesh.readers.phrases import find_phrases, pack
from cardmesh.text.spans import Found, fold

_NEAR_ENOUGH = 0.5
# Any two words in an alphabet share some letters, so they have to be closer.
_NEAR_ENOUGH_IN_LETTERS = 0.7
_SUFFIXED = re.compile(r"[0-9][-_](?:[0-9]|[a-z](?![a-z]))")
_MAX_TEXT = 2000
_MAX_COMPARED = 50


def find_names(text: str, names: Sequence[str]) -> list[Found[str]]:
    """The known names in `text`. Of names that differ only in spelling, the exact one wins."""
    found = find_phrases(text, [(name, name) for name in dict.fromkeys(names)])
    found = [span for span in found if not _runs_on(text, span)]
    exact = {span.start for span in found if text[span.start : span.end] == span.value}
    return [s for s in found if s.start not in exact or text[s.start : s.end] == s.value]


def _runs_on(text: str, span: Found[str]) -> bool:
    """Whether the name is only the start of a longer code, as "K12" is of "K12-3"."""
    return bool(_SUFFIXED.match(fold(text[span.end - 1 : span.end + 3])))


def near_names(text: str, names: Sequence[str], limit: int = 5) -> list[str]:
    """The names that resemble something in the start of `text`, best first."""
    text = fold(text[:_MAX_TEXT])
    tokens = re.findall(r"[a-zà-ɏ]+|[0-9]+|[^\W_]", text)
    pairs = _pairs("".join(tokens))
    keys = {name: key for name in names if (key := pack(name))}
    # Comparing is slow, so only the names that share most pairs of characters with the text are.
    shared = {name: len(_pairs(key) & pairs) / len(_pairs(key)) for name, key in keys.items()}
    likely = sorted(keys, key=lambda name: -shared[name])[: max(_MAX_COMPARED, limit)]
    scores = {name: _likeness(keys[name], tokens) for name in likely}
    return sorted(filter(scores.__getitem__, likely), key=lambda name: -scores[name])[:limit]


def _pairs(text: str) -> set[str]:
    return {text[at : at + 2] for at in range(max(len(text) - 1, 1))}


def _likeness(key: str, tokens: Sequence[str]) -> float:
    """How like `key` the likest run of tokens is, up to 1; 0 if none is near enough."""
    floor = _NEAR_ENOUGH_IN_LETTERS if key.isascii() else _NEAR_ENOUGH
    matcher = SequenceMatcher(b=key, autojunk=False)
    best = 0.0
    runs = set()
    for first, token in enumerate(tokens):
        if set(token).isdisjoint(key):
            continue
        run = ""
        for following in tokens[first : first + len(key) + 1]:
            run += following
            if len(run) > 2 * len(key):
                break
            runs.add(run)
    for run in runs:
        if len(run) < min(2, len(key)):
            continue
        if len(run) >= (4 if run.isascii() else 2) and key.startswith(run):
            best = max(best, floor)
        matcher.set_seq1(run)
        if matcher.quick_ratio() >= max(best, floor):
            best = max(best, matcher.ratio())
    return best if best >= floor else 0.0
