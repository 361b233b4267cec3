"""Reads the shape of a request: its parts, what it rules out, and which parts ask for something."""

import re

from cardmesh.matcher.terms import HAN, Kind, tokenize
from cardmesh.matcher.vocabulary import COMMANDS, MAKING_VERBS, MANNER_WORDS

_STOP = r"[;；。！？，\n]|[.!?,](?!\w)|(?<!\d)[,!?]"
_THEN = r"\b(?:and|then|also|plus|but|as well as)\b|然后|并且|而且|另外|顺便|同时|还有|以及|但是"
_CLAUSE_BREAK = re.compile(rf"{_STOP}|{_THEN}|(?<![合兼])并|再(?=[{HAN}]{{2}})", re.I)
_LIST_BREAK = re.compile(r"[、和与及跟&]")
_LISTED_PAIR = re.compile(
    rf"([{HAN}]{{2}})[、和与及]([{HAN}]{{2}})|(\w+) (?:and|&) (?:the |my |our |its )?(\w+)", re.I
)

_REFUSAL = re.compile(
    rf"""(?: (?:^|(?<=[,;.，；。(（])|\b(?:but|and|with)\s) \s* (?:please\s|(?:i|we)\s)?
             (?:no|not|skip|omit|leave\sout|(?:don['’]?t|do\snot)(?!\s(?:forget|know|understand)))\s
           | \b(?:without|except|excluding)\s
           | (?<![要用需])(?:不要|不用|不需要|不必)(?!忘|紧) | 无需 | 跳过 | 别(?=做|写|加|给)
         ) (?P<what>.+?) (?={_STOP}|\b(?:but|just|only)\b|只|$)""",
    re.I | re.X,
)
# "How do I print without margins?" is about margins.
_HOW_WITHOUT = re.compile(r"\s*(?:how|can (?:i|we)|is it)\b[^,;.?]*\bwithout\b", re.I)
_RESTRICTION = re.compile(
    rf"(?:\bonly\b|\bjust (?:need |want |give me )?the\b|只(?!是|有)|仅)(.+?)(?={_STOP}|$)"
    rf"|(?<![^,;.，；。])([^,;.，；。]+?)(?:\bonly|就行|就好|即可|就够)了?(?={_STOP}|$)",
    re.I,
)
_QUALIFIER = re.compile(r"\s(?:for|of|from|in)\s.*", re.I)

_MAKING = re.compile(rf"(?<![a-z])(?:{'|'.join(sorted(MAKING_VERBS))})(?![a-z])", re.I)
_LEAD_IN = re.compile(r"^(?:(?:please|kindly|now|finally|next|first|so|最后|先|也|还)\s*)+", re.I)
_WISH = re.compile(
    r"(?:can|could|would|will) you\b|(?:i|we) (?:need|want|would like)\b|i['’]d like\b"
    r"|我?(?:想|要|需要)",
    re.I,
)
_QUESTION = re.compile(
    r"^(?:what|who|where|how)\b|^(?:when|which|why) (?:is|are|do|does|did|will|should|can)\b"
    r"|^(?:is|are|do|does|did|will|should|can) |吗$|什么|怎么|如何|多少|哪",
    re.I,
)
_NEGATION = re.compile(r"\b(?:no|not|never|dont|stop)\b|n['’]t\b|[不别勿没]|无需", re.I)
_POINTS_BACK = re.compile(r"\b(?:it|that|this|they|them|these|those)\b|[这那它]", re.I)
_MANNER = {token.stem for word in MANNER_WORDS for token in tokenize(word)}
_CHINESE_COMMANDS = tuple(word for word in COMMANDS if not word.isascii())


def clauses(request: str) -> list[str]:
    """The request, cut at punctuation and at words such as "and" and "then"."""
    pieces = (piece.strip() for piece in _CLAUSE_BREAK.split(request))
    return list(dict.fromkeys(piece for piece in pieces if tokenize(piece)))


def listed_items(request: str) -> list[str]:
    """Things named side by side within a clause, each of which may need a skill of its own."""
    items = [item for clause in clauses(request) for item in _LIST_BREAK.split(clause)]
    items += [item for pair in _LISTED_PAIR.findall(request) for item in pair]
    return list(dict.fromkeys(item.strip() for item in items if tokenize(item)))


def split_refusals(request: str) -> tuple[str, list[str]]:
    """The request without phrases such as "no pictures", and what those phrases name."""
    if _HOW_WITHOUT.match(request):
        return request, []
    refused = [
        item
        for found in _REFUSAL.finditer(request)
        for item in re.split(r"\b(?:or|nor)\b|[或和、]", found["what"])
    ]
    return _REFUSAL.sub(" ", request), refused


def refusals(request: str) -> list[str]:
    """The phrases such as "no pictures", whole."""
    return [found[0].strip() for found in _REFUSAL.finditer(request)]


def is_plain_order(request: str) -> bool:
    """Whether a request neither rules anything out nor asks about anything."""
    said = [_LEAD_IN.sub("", clause) for clause in clauses(request)]
    inquires = any(
        not _WISH.match(clause) and (_QUESTION.search(clause) or request.rstrip()[-1] in "?？")
        for clause in said
    )
    return not inquires and not _NEGATION.search(request)


def restrictions(request: str) -> list[str]:
    """What phrases such as "only the totals" name: "the totals of the ledger" by its head too."""
    phrases = [after or before for after, before in _RESTRICTION.findall(request)]
    return list(
        dict.fromkeys(t for phrase in phrases for t in (_QUALIFIER.sub("", phrase), phrase))
    )


def thing_to_make(text: str) -> str:
    """What an order such as "write a poem" is about. Any other text is returned as it is."""
    verb = _MAKING.search(text)
    if verb and not has_subject(text[: verb.start()]) and has_subject(text[verb.end() :]):
        return text[verb.end() :]
    return text


def is_bare_name(request: str) -> bool:
    """Whether a request looks like a name and nothing else: "Blue Ridge", "K12-3", "长征5号"."""
    text = request.strip().rstrip("?？.。")
    words = text.split()
    if not 0 < len(words) <= 3 or len(text) > 32 or len(clauses(text)) > 1:
        return False
    named = all(word[0].isupper() or re.search(r"\d", word) for word in words)
    return named and has_subject(text) and not asks_for_something(text)


def has_subject(text: str) -> bool:
    """Whether a text is more than grammar, numbers, politeness and words about the answer."""
    return any(t.kind is not Kind.COMMON and t.stem not in _MANNER for t in tokenize(text))


def asks_for_something(clause: str) -> bool:
    """Whether a clause is an order or a question with a subject of its own.

    Greetings, context, and wishes about the answer ("explain it briefly") are not.
    """
    if not has_subject(clause):
        return False
    clause = _LEAD_IN.sub("", clause).casefold()
    verb, _, rest = clause.partition(" ")
    if (verb in COMMANDS and rest) or clause.startswith(_CHINESE_COMMANDS) or _WISH.match(clause):
        return True
    return bool(_QUESTION.search(clause)) and not _POINTS_BACK.search(clause)
