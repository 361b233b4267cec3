"""How much a user wants to read, from their feedback on earlier reports."""

import re
from collections.abc import Sequence
from enum import Enum, auto


class Detail(Enum):
    BRIEF = auto()
    EVIDENCE = auto()
    """For what stands below a model's answer."""
    NORMAL = auto()
    FULL = auto()


_WISH = re.compile(
    r"(?P<reverse>(?:\b(?:too|less|fewer|no|not|don'?t|without|skip)\b(?! [\w ]*enough)"
    r"(?: (?:be|so|as|that|the|all|need|want|much|many|make|it))* "
    r"|(?:太|过于|不要|不用|不必|无需|别|少[一些点]*)(?:写得?|那么|这么|太)*))?"
    r"(?:(?P<brief>\b(?:short(?:er|en)?|brief(?:er|ly)?|concise|terse|succinct|tl;?dr"
    r"|key (?:figures|numbers|points)|to the point)\b|简短|简洁|精简|简要|简略|简单|短|重点)"
    r"|(?P<full>\b(?:long(?:er)?|details?|detailed|technical|verbose|wordy|thorough|fuller"
    r"|in[- ]depth|elaborate)\b|详细|详尽|细节|专业|技术|深入|啰嗦|冗长|(?<![增成时家擅])长))",
    re.IGNORECASE,
)


def detail_of(preferences: Sequence[str]) -> Detail:
    """What the latest preference that speaks of length or depth asks for."""
    for preference in reversed(preferences):
        if wish := _WISH.search(preference):
            # To call a report wordy is to ask for less, with or without a "too".
            if wish["full"] and wish["full"].lower() in ("wordy", "啰嗦", "冗长"):
                return Detail.BRIEF
            return Detail.BRIEF if bool(wish["brief"]) != bool(wish["reverse"]) else Detail.FULL
    return Detail.NORMAL
