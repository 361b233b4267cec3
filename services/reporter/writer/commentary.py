"""Commentary: the sentences and clauses of a model's text that no fact bears out."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cardmesh.checker import Sentence

from ..template.page import Cite, Page
from .prompt import WriterPrompt

WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+")
_JOINT = re.compile(
    r"(?:[,;:](?!\d)|[，；：—]| [-–]+ |\s*\b(?:and|but|so(?! far)|yet|because|which|while|whereas"
    r"|(?:al)?though|therefore|hence|thus|then|meaning)\b|所以|因此|因为|但是?|而且|并且|建议|(?<!申)请)",
    re.IGNORECASE,
)
_PARENTHESIS = re.compile(r"[(（][^()（）]*[)）]")
_INFERENCE = re.compile(r"\b(?:so(?! far)|therefore|hence|thus)\b|所以|因此|建议|(?<!申)请", re.I)
_LEAD_IN = re.compile(
    r"\W*(?:(?:and|but) )?(?:(?:in|on|at|over|during|for|from|of|across|among|since|between|as"
    r"|with|by|according|based|compared|looking|here)\b"
    r"|在|从|根据|按|关于|对于|至于|截至|与|过去|最近|[本上下这])",
    re.IGNORECASE,
)
_ADVICE = re.compile(
    r"\b(?:should|must|ought|can|could|(?-i:may)|might|needs? (?:to|not)|no need|ha(?:ve|s) to"
    r"|(?:do|should|need|must)n.t|do not|never|please|feel free|recommend\w*|suggest\w*|advis\w+"
    r"|(?:safe|fine|ok|okay|best|better|wise|time) (?:to|for you)|safely)\b"
    r"|建议|应[该当]|可以|必须|务必|需要|最好|不妨|不[用必要]|无需|放心|尽管|(?<!申)请",
    re.IGNORECASE,
)
_IMPERATIVE = re.compile(
    r"\W*(?:(?:and|but|so|then|just) )*(?!\w+(?:ed|ing|ly|s) )([a-z]+) "
    r"(?:the|an?|your|this|that|it|them|\w+ing)\b",
    re.IGNORECASE,
)
# Words that frame a fact, and claim nothing by themselves.
_NEUTRAL = re.compile(
    r"\b(?:the|an?|its?|your?|their|this|that|these|is|are|was|were|has|have|had|and|but|while|of"
    r"|in|on|at|to|for|from|by|over|during|as|with|all|overall|total|average|so far|also|finally"
    r"|meanwhile|however|altogether|respectively|currently|here|last|past|next|recent|same|today"
    r"|(?:day|week|month|year|period|result)s?)\b"
    r"|总体|总的来说|来看|目前|其中|另外|此外|同时|过去|最近|期间|结果|如下|平均|[你您的在是为了本上下这个天周月年里内中]",
    re.IGNORECASE,
)
_LEAD_IN_WORDS = 3
"""How many words of its own a clause may have that leads to a fact, or holds only a name."""
_FACT_WORDS = 6
"""How many a clause may have that states a fact. More than that says something else as well."""

Span = tuple[int, int]


def commentary_in(
    page: Page, cited: Page, sentences: Sequence[Sentence], prompt: WriterPrompt
) -> list[Span]:
    """`page` has the values that code put in, and `cited` what the checker traced as well."""
    labels = _labels(prompt)
    spans: list[Span] = []
    for sentence in sentences:
        span = sentence.start, sentence.end
        is_grounded = sentence.cited or _has_value(span, page)
        spans += _loose_clauses(span, cited, labels) if is_grounded else [span]
    return spans


def _labels(prompt: WriterPrompt) -> re.Pattern[str]:
    """Matches any word of what the facts are called."""
    captions = " ".join(entry.caption for entry in prompt.entries.values())
    words = set(re.findall(r"[\u3400-\u9fff]+|[^\W\d_\u3400-\u9fff]+", captions))
    patterns = (rf"(?<![a-z]){w}(?![a-z])" for w in sorted(words, key=len, reverse=True))
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _clauses(sentence: Span, page: Page) -> list[Span]:
    """Each clause has the joint that opens it. A value is never split."""
    starts = {joint.start() for joint in _JOINT.finditer(page.text, *sentence)}
    for parenthesis in _PARENTHESIS.finditer(page.text, *sentence):
        if not any(overlaps(*parenthesis.span(), cite) for cite in page.cites):
            starts.update(parenthesis.span())
    starts = {at for at in starts if not any(c.start < at < c.end for c in page.cites)}
    edges = [sentence[0]]
    for at in sorted(starts):
        before, after = page.text[edges[-1] : at], page.text[at : sentence[1]]
        if letters(_JOINT.sub("", before)) and letters(after):
            edges.append(at)
    return list(pairwise([*edges, sentence[1]]))


def _loose_clauses(sentence: Span, page: Page, labels: re.Pattern[str]) -> list[Span]:
    """The clauses of a sentence that are more than a fact, a label or a lead-in."""
    clauses = _clauses(sentence, page)
    loose: list[Span] = []
    for start, end in clauses:
        cites = [cite for cite in page.cites if overlaps(start, end, cite)]
        text = "".join(
            " " if any(c.start <= at < c.end for c in cites) else page.text[at]
            for at in range(start, end)
        )
        unlabelled = labels.sub(" ", text)
        words = WORD.findall(_NEUTRAL.sub(" ", unlabelled))
        own = sum(1 if word.isascii() else 0.5 for word in words)
        names_what_follows = page.text[end : end + 1] in (":", "：") and (
            own <= 1 or labels.search(text)
        )
        leads = end < sentence[1] and (_LEAD_IN.match(text) or names_what_follows)
        frames = own <= (_LEAD_IN_WORDS if leads or cites else 0) and not _INFERENCE.search(text)
        states = (len(clauses) == 1 or _has_value((start, end), page)) and own <= _FACT_WORDS
        if not (frames or states) or _ADVICE.search(unlabelled) or _is_an_order(text, words):
            joins_on = loose and loose[-1][1] == start
            loose.append((loose.pop()[0] if joins_on else start, end))
    return loose


def _is_an_order(clause: str, own: Sequence[str]) -> bool:
    """Whether a clause opens with a bare verb and its object, as `keep going` does."""
    verb = _IMPERATIVE.match(clause)
    return bool(verb and verb[1] in own and not _LEAD_IN.match(clause))


def cut_of(sentence: Sentence, page: Page, commentary: Sequence[Span]) -> Span | None:
    """A sentence loses its tail if all its commentary is there. Otherwise it would not read."""
    start, end = sentence.start, sentence.end
    loose = [span for span in commentary if start <= span[0] < end]
    if not loose:
        return None
    head = page.text[start : loose[0][0]].rstrip()
    is_whole = len(re.findall("[(（]", head)) == len(re.findall("[)）]", head))
    if loose[0][1] == end and is_whole and _has_value((start, start + len(head)), page):
        return start + len(head), start + len(page.text[start:end].rstrip(".!?。！？"))
    return start, end


def _has_value(span: Span, page: Page) -> bool:
    """Whether a figure or most of the words come from a fact. A name alone says nothing."""
    start, end = span
    inside = [cite for cite in page.cites if overlaps(start, end, cite)]
    length = sum(min(c.end, end) - max(c.start, start) for c in inside)
    return 2 * length > end - start or any(
        cite.fact.mark.key or not isinstance(cite.fact.value, str) for cite in inside
    )


def overlaps(start: int, end: int, cite: Cite) -> bool:
    return cite.start < end and start < cite.end


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
