"""Native charts, each with the workbook that PowerPoint opens to edit it."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_MARKER_STYLE, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.dml import MSO_THEME_COLOR as Colour
from pptx.util import Pt
from xlsxwriter import Workbook  # type: ignore[import-untyped]

from .slides import BODY, INK, MAIN, MUTED, PANEL, Box, clean, inches

Values = Sequence[float | None]

_MAX_LABELS = 14


class _Data(CategoryChartData):
    """Chart data whose names stay text. The library would write "=1+1" as a formula."""

    @property
    def xlsx_blob(self) -> bytes:
        out = io.BytesIO()
        with Workbook(out, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            for row, category in enumerate(self.categories, 1):
                sheet.write_string(row, 0, category.label)
            for column, series in enumerate(self, 1):
                sheet.write_string(0, column, series.name)
                sheet.write_column(1, column, series.values)
        return out.getvalue()


def columns(
    slide: Any,
    name: str,
    labels: Sequence[str],
    values: Values,
    colours: Mapping[int, Colour],
    box: Box = BODY,
) -> None:
    """A column for each label. `colours` sets some apart, by position."""
    chart = _chart(slide, XL_CHART_TYPE.COLUMN_CLUSTERED, name, labels, values, box)
    _fill_bars(chart, colours)
    if len(values) <= _MAX_LABELS:
        _label_values(chart)


def bars(slide: Any, name: str, labels: Sequence[str], values: Values) -> None:
    """A ranking, from the top down."""
    chart = _chart(slide, XL_CHART_TYPE.BAR_CLUSTERED, name, labels, values, BODY)
    chart.category_axis.reverse_order = True
    _fill_bars(chart, {})
    _label_values(chart)


def line(slide: Any, name: str, labels: Sequence[str], values: Values) -> None:
    series = _chart(slide, XL_CHART_TYPE.LINE_MARKERS, name, labels, values, BODY).series[0]
    series.smooth = False
    series.format.line.color.theme_color = MAIN
    series.format.line.width = Pt(2.5)
    series.marker.style, series.marker.size = XL_MARKER_STYLE.CIRCLE, 7
    _fill(series.marker, MAIN)


def _chart(
    slide: Any, kind: XL_CHART_TYPE, name: str, labels: Sequence[str], values: Values, box: Box
) -> Any:
    largest = max((abs(value) for value in values if value is not None), default=0)
    figures = "#,##0" if largest >= 100 else "#,##0.00"
    data: Any = _Data(number_format=figures)  # type: ignore[no-untyped-call]
    data.categories = [clean(label) for label in labels]
    data.add_series(clean(name), values)
    chart = slide.shapes.add_chart(kind, *inches(box), data).chart
    chart.has_title = chart.has_legend = False
    chart.font.size, chart.font.color.theme_color = Pt(12), MUTED
    chart.plots[0].vary_by_categories = False
    chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    for axis in (chart.category_axis, chart.value_axis):
        axis.major_tick_mark = XL_TICK_MARK.NONE
        axis.format.line.color.theme_color = PANEL
    chart.value_axis.tick_labels.number_format = figures
    chart.value_axis.major_gridlines.format.line.color.theme_color = PANEL
    if all(value is None or value >= 0 for value in values):
        chart.value_axis.minimum_scale = 0
    return chart


def _fill_bars(chart: Any, colours: Mapping[int, Colour]) -> None:
    chart.plots[0].gap_width = 50
    series = chart.series[0]
    series.invert_if_negative = False
    _fill(series, MAIN)
    for position, colour in sorted(colours.items()):
        _fill(series.points[position], colour)


def _fill(part: Any, colour: Colour) -> None:
    part.format.fill.solid()
    part.format.fill.fore_color.theme_color = colour


def _label_values(chart: Any) -> None:
    """Writes each value on its bar, which makes the axis needless."""
    chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
    labels = chart.series[0].data_labels
    labels.show_value = True
    labels.font.size, labels.font.color.theme_color = Pt(11), INK
