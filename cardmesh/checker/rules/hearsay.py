"""Claims about what other people think, which only the data itself could vouch for."""

import re
from collections.abc import Iterator

from cardmesh.checker.evidence.analysis import Analysis
from cardmesh.checker.findings import Fault, Ruling
from cardmesh.checker.parse.words import phrase
from cardmesh.checker.rules.names import quotation

_HEARSAY = re.compile(
    r"\b(?:(?:known|noted|recogni[sz]ed|praised) for|renowned|famous|well[- ]known|acclaimed"
    r"|prominent(?! (?:peak|spike|rise|drop|trend))|(?:believed|said|reputed|rumou?red) to"
    r"|(?:widely|highly) (?:regarded|recogni[sz]ed|considered|respected))\b"
    r"|著名|闻名|知名|享誉|公认|广受|据说|据悉"
)


def check_hearsay(analysis: Analysis) -> Iterator[Ruling]:
    for words in _HEARSAY.finditer(analysis.text):
        if not quotation(phrase(words[0]), analysis.evidence):
            message = "The data does not say what people think of it."
            yield *words.span(), Fault("hearsay", message, contradicted=False)
