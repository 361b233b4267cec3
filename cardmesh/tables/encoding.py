"""Bytes to text, for files that do not say how they are encoded."""

import codecs

from .table import TableError

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode_text(data: bytes, name: str = "The file") -> str:
    """The text of a UTF-8, UTF-16, GBK/GB18030 or Windows-1252 file, without byte-order mark.

    Line ends are left as they are. Raises TableError, naming `name`, if `data` is not text.
    """
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    text: str | None
    try:
        text = data.decode(marked or "utf-8")
    except UnicodeDecodeError:
        text = None
    if not marked and (text is None or "\0" in text):
        text = _detect(data)
    if text is None or "\0" in text:
        raise TableError(f"{name} is not text, or is damaged. Save it again as UTF-8 text.")
    return text.lstrip("\ufeff")


def _detect(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Given a free choice, the detector takes short GBK files for Korean or Big5.
    encodings = ["utf_16_le", "utf_16_be"] if b"\0" in data else ["gb18030", "cp1252"]
    matches = from_bytes(data, cp_isolation=encodings, threshold=10, preemptive_behaviour=False)
    readings = {match.encoding: str(match) for match in matches}
    if len(readings) > 1 and "gb18030" in readings:
        return readings["gb18030" if _is_chinese(readings["gb18030"]) else "cp1252"]
    return next(iter(readings.values()), None)


def _is_chinese(text: str) -> bool:
    """Western text often decodes as GBK too ("ül" is 黮), but to rare characters, not GB2312's."""
    plain = len(text.encode("ascii", "ignore"))
    everyday = (len(text.encode("gb2312", "ignore")) - plain) // 2
    return everyday * 3 >= len(text) - plain
