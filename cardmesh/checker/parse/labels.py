"""What a field's label says of its values."""

import re
from functools import lru_cache

from cardmesh.checker.parse.words import normalize
from cardmesh.text.units import NONE, Unit, ends_a_label, is_measure, unit_of, unit_pattern


@lru_cache(maxsize=4096)
def unit_in_label(label: str) -> Unit:
    """The known unit that a label ends in, as in `distance km` and `Height (cm)`."""
    words = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", normalize(label)).lower()
    if bracketed := re.search(r"\(([^()]+)\)\s*$", words):
        unit = unit_of(bracketed[1])
        return unit if is_measure(unit) else NONE
    last = re.search(r"(?:^| )(?<!per )(([a-z%]+)(?: per [a-z]+)?)$", words)
    # A wrong unit would make honest text a finding, so a word that is often none does not count.
    if not last or last[1] in ("day", "unit", "d", "h", "l", "pc"):
        return NONE
    is_unit = unit_pattern().fullmatch(last[2]) and (last[1] != last[2] or ends_a_label(last[1]))
    return unit_of(last[1]) if is_unit else NONE


def names_a_share(label: str) -> bool:
    """Whether a field with this label and no unit holds a part of a whole."""
    return bool(re.search(r"(?i)\b(?:share|percentage|proportion)$|占比$|份额$", label))
