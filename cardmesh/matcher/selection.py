"""Ranks skills against a request, and picks the ones that it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from cardmesh.matcher import parts
from cardmesh.matcher.candidates import Candidate, intents_of
from cardmesh.matcher.embeddings import Embeddings
from cardmesh.matcher.index import Fit, Index

# A part earns a skill of its own when that skill scores this many times the team's floor, and
# this many times the score of any skill already chosen.
_PART_FLOOR = 1.7
_PART_LEAD = 2.0
_FRAGMENT_SCORE = 0.42
_SAME_AS_EXAMPLE = 0.9
_OFF_TOPIC_FLOOR = 0.3
_SURE_SCORE = 0.45
_SURE_LEAD = 1.2
_SURE_FAMILIAR = 0.55
# What is asked stands at the start or the end of a long text; the middle is pasted material.
_EDGE_CHARACTERS = 1000

_ANY_NAME = "{}"

_Scorer = Callable[[str], list[Fit]]


@dataclass(frozen=True)
class Match:
    candidate: Candidate
    score: float
    """From 0 to about 1. Scores compare within one team only."""
    text: str
    """The part of the request that the skill answers."""


@dataclass(frozen=True)
class Selection:
    matches: tuple[Match, ...]
    """Best first, each skill once. Empty when nothing fits."""
    uncovered: tuple[str, ...]
    """The parts of the request that ask for something that no skill fits."""
    confident: bool
    """Whether the choice is clear enough to act on without asking a model."""
    ruled_out: tuple[str, ...] = ()
    """The phrases, such as "no slides", that name a skill which was therefore not chosen."""


class Matcher:
    """Chooses among a team's skills. Build it once; threads may share it.

    When several skills list the same example, a request like that example selects them all.
    A skill with the example "{}" takes a request that is just a name and fits nothing else.
    With `embeddings`, meaning counts as much as wording; their errors reach the caller.
    """

    def __init__(
        self, candidates: Sequence[Candidate], embeddings: Embeddings | None = None
    ) -> None:
        self._candidates = tuple(candidates)
        self._take_names = [c for c in self._candidates if _ANY_NAME in c.examples]
        self._intents = intents_of(self._candidates)
        self._index = Index(self._intents, embeddings)

    def rank(self, request: str) -> list[Match]:
        """Every candidate, best first, however poorly it fits."""
        fits = self._index.fits(_edges(request))
        return self._matches(dict.fromkeys(range(len(fits)), request), lambda _: fits)

    def select(self, request: str) -> Selection:
        """The skills that the request needs: one for each of its parts."""
        if not self._candidates:
            return Selection((), _asking(parts.clauses(_edges(request))), False)
        fits = cache(self._index.fits)
        if self._take_names and parts.is_bare_name(request) and self._best(fits(request)) is None:
            return Selection(tuple(Match(c, 0.0, request) for c in self._take_names), (), False)
        request = _edges(request)
        wanted, refused = parts.split_refusals(request)
        if self._is_example(fits(request)) or self._best(fits(wanted)) is None:
            wanted, refused = request, []

        chosen = self._narrowed(self._choose(wanted, fits), wanted, fits)
        ruled_out = {self._best(fits(text)[: len(self._candidates)]) for text in refused}
        banned = [self._candidates[place] for place in ruled_out - set(chosen) if place is not None]
        matches = self._matches(chosen, fits)
        matches = [match for match in matches if match.candidate not in banned] or matches

        uncovered = self._uncovered(wanted, fits) if matches else _asking(parts.clauses(wanted))
        confident = bool(matches) and not uncovered and not refused and self._is_clear(chosen, fits)
        heeded = [
            phrase
            for phrase in parts.refusals(request)
            if refused
            and all(
                self._names_another(text, matches, fits) for text in parts.split_refusals(phrase)[1]
            )
        ]
        return Selection(tuple(matches), uncovered, confident, tuple(heeded))

    def _names_another(self, text: str, matches: Sequence[Match], fits: _Scorer) -> bool:
        place = self._best(fits(text)[: len(self._candidates)])
        return place is not None and all(m.candidate != self._candidates[place] for m in matches)

    def _choose(self, request: str, fits: _Scorer) -> dict[int, str]:
        """Each intent that the request needs, with the text that asks for it."""
        overall = self._best(fits(request))
        if overall is not None and self._is_example(fits(request)):
            return {overall: request}

        chosen = {} if overall is None else {overall: request}
        clauses = parts.clauses(request)
        pieces = list(dict.fromkeys(clauses + parts.listed_items(request)))
        for piece in pieces:
            self._add_for(piece, chosen, fits, fragment=piece not in clauses)
        if self._index.is_small:
            for piece in self._index.unexplained(request, chosen):
                self._add_for(piece, chosen, fits, fragment=True)

        if overall is not None and len(chosen) > 1:
            # The whole can resemble a skill that none of its parts asks for.
            own = [piece for piece in pieces if _top(fits(piece), list(chosen)) == overall]
            own = [piece for piece in own if fits(piece)[overall].on_topic]
            if own:
                chosen[overall] = max(own, key=lambda piece: fits(piece)[overall].score)
            else:
                del chosen[overall]
        return chosen

    def _add_for(self, piece: str, chosen: dict[int, str], fits: _Scorer, fragment: bool) -> None:
        """Adds the intent that a piece of the request asks for, unless a chosen one serves it.

        A fragment of a clause says little, so it must fit well, and fit no other intent. In a
        large team almost any word is some skill's, so there only whole clauses count.
        """
        best = self._best(fits(piece), _PART_FLOOR) if parts.has_subject(piece) else None
        if best is None:
            return
        score = fits(piece)[best].score
        if fragment and (score < _FRAGMENT_SCORE or not self._index.is_small):
            return
        rivals = range(len(self._intents)) if fragment else chosen
        if all(score > _PART_LEAD * fits(piece)[rival].score for rival in rivals if rival != best):
            chosen.setdefault(best, piece)

    def _narrowed(self, chosen: dict[int, str], request: str, fits: _Scorer) -> dict[int, str]:
        """With "only ...", the skills so named take the place of a set that includes them."""
        for text in parts.restrictions(request):
            named = self._choose(text, fits)
            for intent in [intent for intent in chosen if intent not in named]:
                if set(named) & set(self._intents[intent].members):
                    del chosen[intent]
                    chosen |= named
        return chosen

    def _best(self, fits: list[Fit], floors: float = 1.0) -> int | None:
        """The intent that fits best, if it fits well enough."""
        best = _top(fits, range(len(fits)))
        fit = fits[best]
        needed = floors * (self._index.floor if fit.on_topic else _OFF_TOPIC_FLOOR)
        return best if fit.score >= needed else None

    def _is_example(self, fits: list[Fit]) -> bool:
        return fits[_top(fits, range(len(fits)))].nearest >= _SAME_AS_EXAMPLE

    def _uncovered(self, request: str, fits: _Scorer) -> tuple[str, ...]:
        if self._is_example(fits(request)):
            return ()
        return _asking([text for text in parts.clauses(request) if self._best(fits(text)) is None])

    def _is_clear(self, chosen: dict[int, str], fits: _Scorer) -> bool:
        for intent, text in chosen.items():
            score = fits(text)[intent].score
            rivals = (fit.score for other, fit in enumerate(fits(text)) if other not in chosen)
            if score < max(_SURE_SCORE, _SURE_LEAD * max(rivals, default=0.0)):
                return False
            # A description alone gives the subject, but not what may be asked about it.
            if fits(text)[intent].familiar < _SURE_FAMILIAR or not self._intents[intent].examples:
                return False
        return True

    def _matches(self, chosen: dict[int, str], fits: _Scorer) -> list[Match]:
        """The intents' skills, best first. Skills chosen together are ordered by their own fit."""
        found = [
            (fits(text)[intent].score, fits(text)[place].score, place, text)
            for intent, text in chosen.items()
            for place in self._intents[intent].members
        ]
        matches: dict[int, Match] = {}
        for score, _, place, text in sorted(found, key=lambda row: row[:2], reverse=True):
            matches.setdefault(place, Match(self._candidates[place], score, text.strip()))
        return list(matches.values())


def _top(fits: list[Fit], among: Sequence[int]) -> int:
    return max(among, key=lambda intent: fits[intent].score)


def _asking(clauses: list[str]) -> tuple[str, ...]:
    return tuple(filter(parts.asks_for_something, clauses))


def _edges(request: str) -> str:
    if len(request) <= 2 * _EDGE_CHARACTERS:
        return request
    return f"{request[:_EDGE_CHARACTERS]}\n{request[-_EDGE_CHARACTERS:]}"
