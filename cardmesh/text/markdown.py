"""Keeping users' and workers' text as text in Markdown."""

import re

# Control characters could drive a terminal, and direction overrides could disguise a figure.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
_INLINE = re.compile(
    r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|(?<=\w)@(?=\w)"
    r"|(?<= )#(?=#*$)"
)
_OPENS_A_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=#|[-+](?: |$)|[-=][-= ]*$))")


def plain(text: str) -> str:
    """`text` on one line, without control characters."""
    return _UNSEEN.sub(" ", text).strip()


def escape(text: str) -> str:
    """`text` as one line of Markdown that shows just that text."""
    return _OPENS_A_BLOCK.sub(r"\1\\", _INLINE.sub(r"\\\g<0>", plain(text)), count=1)


def inert(markdown: str) -> str:
    """A model's Markdown as it is, but that raw HTML and images show as text."""
    from markdown_it import MarkdownIt

    markdown = "\n".join(_UNSEEN.sub(" ", line.expandtabs(4)) for line in markdown.splitlines())
    tokens = [t for block in MarkdownIt().parse(markdown) for t in (block, *(block.children or ()))]
    if any(token.type in ("html_block", "html_inline", "image") for token in tokens):
        # Only then, since the escapes would show in any code that it holds.
        return re.sub(r"(?s)\\.|(<|!(?=\[))", lambda m: f"\\{m[1]}" if m[1] else m[0], markdown)
    return markdown
