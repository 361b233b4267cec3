"""Keeping users' and workers' text as text in Markdown."""

import re

# Control characters could drive a terminal, and direction overrides could disguise a figure.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
_INLINE = re.compile(
    r"[\\`*<|]|~(?=.*~)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|(?<=\w)@(?=\w)"
    r"|(?<= )#(?=#*$)|\[(?=.*\][(\[:])|\](?=[(\[:])"
)
_OPENS_A_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>]|[-+](?: |$)|[-=][-= ]*$))")
_CONTROLS = re.compile(rf"(?![\t\n\r]){_UNSEEN.pattern.removesuffix('+')}")
_LIVE = r"(?P<live><|!(?=\[)|(?<=\])\((?=\s*<?(?i:javascript|vbscript|data|file):))"
_KEPT = r"(?P<ticks>`+)(?!`)(?:(?!\n\n).)+?(?<!`)(?P=ticks)(?!`)|<https?://[^\s<>]+>"


def plain(text: str) -> str:
    """`text` on one line, without control characters."""
    return _UNSEEN.sub(" ", text).strip()


def escape(text: str) -> str:
    """`text` as one line of Markdown that shows just that text."""
    return _OPENS_A_BLOCK.sub(r"\1\\", _INLINE.sub(r"\\\g<0>", plain(text)), count=1)


def inert(markdown: str) -> str:
    """Markdown as it is, but that raw HTML, images and links to scripts show as text."""
    markdown = _CONTROLS.sub(" ", markdown)
    if not re.search(r"[<\[]", markdown) or not _has_live_markup(markdown):
        return markdown
    # An escape would show in code, so code is passed over if that is enough.
    gentle = re.sub(rf"(?sm)\\.|^ *```.*?^ *```|{_KEPT}|{_LIVE}", _escaped, markdown)
    return re.sub(rf"(?s)\\.|{_LIVE}", _escaped, markdown) if _has_live_markup(gentle) else gentle


def _escaped(found: re.Match[str]) -> str:
    return f"\\{found[0]}" if found["live"] else found[0]


def _has_live_markup(markdown: str) -> bool:
    from markdown_it import MarkdownIt

    parser = MarkdownIt()
    is_safe = parser.validateLink
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return any(
        token.type in ("html_block", "html_inline", "image")
        or not is_safe(str(token.attrs.get("href", "")))
        for block in parser.parse(markdown)
        for token in (block, *(block.children or ()))
    )
