"""Bytes to text, for files that do not say how they are encoded."""

import codecs
from itertools import islice

from cardmesh.errors import CardmeshError

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode(data: bytes, name: str = "The file") -> str:
    """The file's text, without byte-order mark. Raises CardmeshError if it is not text."""
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    text: str | None
    try:
        text = data.decode(marked or "utf-8")
    except UnicodeDecodeError:
        text = None
    if not marked and (text is None or "\0" in text):
        text = _detect(data)
    if text is None or "\0" in text:
        raise CardmeshError(f"{name} is not text, or is damaged. Save it again as UTF-8 text.")
    return text.lstrip("\ufeff")


def _detect(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Given a free choice, the detector takes short GBK files for Korean or Big5.
    is_wide = data.count(0) * 20 > len(data)
    encodings = ["utf_16_le", "utf_16_be"] if is_wide else ["gb18030", "cp1252"]
    matches = from_bytes(data, cp_isolation=encodings, threshold=10, preemptive_behaviour=False)
    readings = {match.encoding: str(match) for match in matches}
    if len(readings) > 1 and "gb18030" in readings:
        return readings["gb18030" if _is_chinese(readings["gb18030"]) else "cp1252"]
    return next(iter(readings.values()), None)


def _is_chinese(text: str) -> bool:
    """Western text often decodes as GBK too ("öß" is 鲞), but only to rare characters."""
    others = list(islice((char for char in text if not char.isascii()), 2000))
    # Those rows of GB2312 hold punctuation and the 3,755 commonest characters.
    common = [char for char in others if b"\xa1" <= char.encode("gb2312", "ignore") < b"\xd8"]
    return len(common) * 3 >= len(others)
