"""How slides look: a few kinds of slide, built from PowerPoint's own charts, tables and theme."""

import io
import re
from collections.abc import Sequence
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR as Colour
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Inches, Length, Pt
from rich.cells import cell_len, set_cell_size

Box = tuple[float, float, float, float]
"""Left, top, width and height, in inches."""

LEFT, WIDTH = 0.7, 11.93
BODY: Box = (LEFT, 1.8, WIDTH, 5.0)

MAIN, ALERT, QUIET = Colour.ACCENT_1, Colour.ACCENT_2, Colour.ACCENT_3
INK, MUTED, PANEL = Colour.TEXT_2, Colour.ACCENT_4, Colour.BACKGROUND_2
_THEME = {
    "dk2": "14283C",
    "lt2": "EEF2F6",
    "accent1": "1F5C8B",
    "accent2": "D9631E",
    "accent3": "BCC6D0",
    "accent4": "5B6876",
}
_COVER, _TITLE_AND_TEXT, _TITLE_ONLY = 0, 1, 5
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\ufffe\uffff]+")


def clean(text: str) -> str:
    """`text` on one line, without the characters that XML cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def shorten(text: str, width: int) -> str:
    """`width` is in Latin letters: a Chinese character is as wide as two."""
    text = clean(text)
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 1).rstrip()}…"


def inches(box: Box) -> list[Length]:
    return [Inches(side) for side in box]


class Slides:
    """A 16:9 deck. Titles are real placeholders and colours are the theme's, so it restyles."""

    def __init__(self, language: str, footer: str) -> None:
        self.titles: list[str] = []
        self._language = "zh-CN" if language == "zh" else "en-GB"
        self._footer = footer
        self._deck: Any = Presentation()
        self._deck.slide_width, self._deck.slide_height = Inches(13.333), Inches(7.5)
        self._layouts: list[Any] = list(self._deck.slide_layouts)
        self._restyle()

    def to_bytes(self) -> bytes:
        properties = self._deck.core_properties
        properties.title, properties.comments = self.titles[0], ""
        properties.author = properties.last_modified_by = "cardmesh"
        out = io.BytesIO()
        self._deck.save(out)
        return out.getvalue()

    def cover(self, title: str, lines: Sequence[str]) -> None:
        slide = self._deck.slides.add_slide(self._layouts[_COVER])
        slide.background.fill.solid()
        slide.background.fill.fore_color.theme_color = INK
        self.titles.append(title)
        self._write(slide.shapes.title, [title], 44, Colour.BACKGROUND_1, bold=True)
        self._write(slide.placeholders[1], lines, 20, QUIET, gap=6)

    def page(self, title: str, caption: str = "") -> Any:
        """A new slide with a title and a footer, for the caller to fill."""
        slide = self._add(_TITLE_ONLY, title)
        if caption:
            self._text(slide, (LEFT, 1.3, WIDTH, 0.4), caption, 14, MUTED)
        return slide

    def bullets(self, title: str, lines: Sequence[str], size: int, box: Box = BODY) -> Any:
        slide = self._add(_TITLE_AND_TEXT, title)
        _place(slide.placeholders[1], box)
        self._write(slide.placeholders[1], lines, size, INK, gap=size * 0.5)
        return slide

    def tile(self, slide: Any, box: Box, name: str, figure: str, alert: bool = False) -> None:
        """One figure on a panel, under its name."""
        shape = slide.shapes.add_textbox(*inches(box))
        shape.fill.solid()
        shape.fill.fore_color.theme_color = PANEL
        shape.text_frame.auto_size = MSO_AUTO_SIZE.NONE
        shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        shape.text_frame.margin_left = Inches(0.2)
        self._write(shape, [name], 13, MUTED)
        paragraph = shape.text_frame.add_paragraph()
        self._run(paragraph, figure, 28, ALERT if alert else MAIN, bold=True)

    def table(
        self, slide: Any, rows: Sequence[Sequence[str]], widths: Sequence[float], words: int
    ) -> None:
        """The first row is the header. The first `words` columns are text, the rest figures."""
        height = min(0.55, 5.3 / len(rows))
        box = (LEFT, 1.5, WIDTH, height * len(rows))
        table = slide.shapes.add_table(len(rows), len(widths), *inches(box)).table
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Inches(WIDTH * width / sum(widths))
        for r, row in enumerate(rows):
            for c, text in enumerate(row):
                cell = table.cell(r, c)
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                cell.fill.solid()
                cell.fill.fore_color.theme_color = (
                    (Colour.BACKGROUND_1 if r % 2 else PANEL) if r else MAIN
                )
                paragraph = cell.text_frame.paragraphs[0]
                colour = INK if r else Colour.BACKGROUND_1
                self._run(paragraph, text, 15 if len(rows) < 10 else 13, colour, bold=not r)
                paragraph.alignment = PP_ALIGN.LEFT if c < words else PP_ALIGN.RIGHT

    def _add(self, layout: int, title: str) -> Any:
        slide = self._deck.slides.add_slide(self._layouts[layout])
        self.titles.append(clean(title))
        self._write(slide.shapes.title, [title], 24 if cell_len(title) < 64 else 21, INK, bold=True)
        self._text(slide, (LEFT, 6.95, 11.2, 0.3), shorten(self._footer, 160), 10, MUTED)
        self._text(slide, (12.1, 6.95, 0.55, 0.3), str(len(self.titles)), 10, MUTED)
        return slide

    def _text(self, slide: Any, box: Box, text: str, size: int, colour: Colour) -> None:
        self._write(slide.shapes.add_textbox(*inches(box)), [text], size, colour)

    def _write(
        self,
        shape: Any,
        lines: Sequence[str],
        size: int,
        colour: Colour,
        bold: bool = False,
        gap: float = 0,
    ) -> None:
        frame = shape.text_frame
        frame.word_wrap = True
        for number, line in enumerate(lines):
            paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
            paragraph.space_after = Pt(gap)
            self._run(paragraph, line, size, colour, bold)

    def _run(self, paragraph: Any, text: str, size: int, colour: Colour, bold: bool) -> None:
        paragraph.alignment = PP_ALIGN.LEFT
        run = paragraph.add_run()
        run.text = clean(text)
        run.font.size, run.font.bold, run.font.color.theme_color = Pt(size), bold, colour
        run.font._element.set("lang", self._language)

    def _restyle(self) -> None:
        """Turns python-pptx's 4:3 template into ours."""
        master = self._deck.slide_master
        theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
        xml = theme.blob.decode()
        for name, rgb in _THEME.items():
            xml = re.sub(f'(<a:{name}>\\s*<a:srgbClr val=")\\w+', rf"\g<1>{rgb}", xml)
        xml = re.sub('(script="Hans" typeface=")[^"]*', r"\1Microsoft YaHei", xml)
        theme._blob = xml.replace('<a:ea typeface=""', '<a:ea typeface="Microsoft YaHei"').encode()

        for number, layout in enumerate(self._layouts):
            if number not in (_COVER, _TITLE_AND_TEXT, _TITLE_ONLY):
                self._deck.slide_layouts.remove(layout)
        title, body, *footers = master.placeholders
        _place(title, (LEFT, 0.4, WIDTH, 0.95))
        _place(body, BODY)
        for number, footer in enumerate(footers):
            _place(footer, (LEFT + number * WIDTH / 3, 6.95, WIDTH / 3, 0.3))
        title, subtitle, *_ = self._layouts[_COVER].placeholders
        _place(title, (1.1, 2.1, 11.1, 1.4))
        _place(subtitle, (1.1, 3.6, 11.1, 2.2))


def _place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = inches(box)
