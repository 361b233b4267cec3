"""Bytes to text."""

from cardmesh.errors import CardmeshError, clip


def detect(data: bytes) -> str:
    """The likeliest encoding of `data`, by its Python name."""
    import chardet

    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # Western files are often taken for these two: £5 is read as Ł5, and café as cafι.
        exclude_encodings=["cp1250", "cp1253"],
        max_bytes=len(data) + 1,
        compat_names=False,
    )
    # chardet takes a text with a few control characters for binary data, and names no encoding.
    return found["encoding"] or "utf-8"


def decode(data: bytes, name: str = "The file", *, encoding: str | None = None) -> str:
    """The file's text, without byte-order mark. Raises CardmeshError if it cannot be decoded."""
    encoding = encoding or detect(data)
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise CardmeshError(
            f"{name} is not text in {encoding}, or is damaged ({error}). "
            "Name its real encoding, or save it again as UTF-8 text."
        ) from None
    except (LookupError, ValueError):
        raise CardmeshError(
            f"{name} cannot be read as {clip(repr(encoding), 60)}, which is no known encoding. "
            "Use a name such as utf-8, cp1252 or gb18030."
        ) from None
    if "\0" in text:
        raise CardmeshError(f"{name} is not text, or is damaged. Save it again as UTF-8 text.")
    return text.lstrip("\ufeff")
