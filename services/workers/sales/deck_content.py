"""What the deck says, slide by slide. Each title states its slide's finding."""

from math import ceil

from rich.cells import cell_len

from . import charts
from .grains import Grain, name_of, start_of
from .outliers import MIN_SCORE, MIN_SHARE, WINDOW
from .results import Analysis, Anomaly, Week, WeeklySummary
from .slides import ALERT, LEFT, QUIET, WIDTH, Slides, shorten
from .wording import Wording, whole

_CLOSE_UPS = 4
_TABLE_ROWS = 14
_NAME_WIDTH = 36
_NOTE_LINES, _NOTE_WIDTH = 16, 120


class DeckContent:
    def __init__(self, weekly: WeeklySummary, analysis: Analysis, say: Wording) -> None:
        self._weekly = weekly
        self._analysis = analysis
        self._about = about = weekly.background
        self._say = say = say.about(about.focus.grain, about.focus.measure)
        self._rows = weekly.rows()
        self._counted = {row.week: row.stock for row in self._rows if row.stock is not None}
        self._heading = [
            shorten(say.names([about.region, *about.conditions]), 80),
            say.names(list(map(say.range, about.focus.periods or [about.period])), 2),
            say("source", source=shorten(about.source, 60)),
        ]
        self._slides = Slides(say.language, " · ".join(self._heading))

    def build(self) -> Slides:
        self._slides.cover(self._say("deck_both" if self._counted else "deck_sales"), self._heading)
        self._summary()
        self._answer()
        self._sales()
        self._categories()
        self._stock()
        self._anomalies()
        for anomaly in self._leading():
            self._close_up(anomaly)
        self._tables()
        self._notes()
        return self._slides

    def _summary(self) -> None:
        say, count = self._say, self._analysis.anomaly_count
        total = say.rounded(self._about.total_sales)
        names = say.names(list(dict.fromkeys(a.category for a in self._analysis.anomalies)))
        if not count:
            phrase = "summary_plain" if count is None else "summary_calm"
        else:
            is_brief = cell_len(names) <= _NAME_WIDTH and count == len(self._analysis.anomalies)
            phrase = "summary_anomalies" if is_brief or count == 1 else "summary_many"
        title = say(phrase, total=self._money(total), names=shorten(names, _NAME_WIDTH), n=count)
        lines = [self._peak(), self._leader(), *map(self._headline, self._leading())]
        lines += self._analysis.remarks if count is None else []
        slide = self._slides.bullets(title, list(filter(None, lines)), 18, (LEFT, 3.3, WIDTH, 3.5))

        tiles = [
            (
                self._in_currency(say("total" if self._about.focus.adds_up else "overall")),
                total,
                False,
            )
        ]
        if (average := self._weekly.average_week or self._weekly.average) is not None:
            tiles.append((self._in_currency(say("average")), say.rounded(average), False))
        if self._counted:
            closing = self._counted[max(self._counted)]
            tiles.append((say("closing_stock"), say.rounded(closing), False))
        if count is not None:
            tiles.append((say("anomaly_count"), str(count), count > 0))
        step = (WIDTH + 0.2) / len(tiles)
        for number, tile in enumerate(tiles):
            self._slides.tile(slide, (LEFT + number * step, 1.55, step - 0.2, 1.35), *tile)

    def _answer(self) -> None:
        """The groups or periods that the query asked for."""
        if groups := self._about.focus.groups:
            say, name = self._say, self._in_currency(self._about.focus.heading)
            top, most = max(groups, key=lambda group: group[1])
            title = say("highest", name=shorten(top, _NAME_WIDTH), value=self._money(whole(most)))
            labels = [shorten(label, _NAME_WIDTH) for label, _ in groups]
            charts.bars(self._slides.page(title, name), name, labels, [v for _, v in groups])

    def _sales(self) -> None:
        say, weeks = self._say, self._rows
        colours = {number: QUIET for number, row in enumerate(weeks) if row.partial}
        name = self._in_currency(say("per_slot"))
        slide = self._slides.page(
            self._peak(), f"{name} · {say('grey_slots')}" if colours else name
        )
        charts.columns(slide, name, self._labels(weeks), [row.sales for row in weeks], colours)

    def _categories(self) -> None:
        if (title := self._leader()) and not self._about.focus.groups:
            top, name = self._about.top_categories, self._in_currency(self._say("top_categories"))
            labels = [shorten(row.category, _NAME_WIDTH) for row in top]
            charts.bars(self._slides.page(title, name), name, labels, [row.sales for row in top])

    def _stock(self) -> None:
        if not self._counted:
            return
        say, weeks, counted = self._say, self._rows, self._counted
        last, lowest = max(counted), min(counted, key=counted.__getitem__)
        title = say(
            "stock_end_low" if lowest == last else "stock_end",
            value=whole(counted[last]),
            low=whole(counted[lowest]),
            when=say.when(lowest, brief=True),
        )
        slide = self._slides.page(title, say("slot_stock"))
        charts.line(slide, say("stock"), self._labels(weeks), [row.stock for row in weeks])

    def _anomalies(self) -> None:
        say, listed, count = self._say, self._analysis.anomalies, self._analysis.anomaly_count
        if len(listed) < 2:
            return
        up = sum(anomaly.change > 0 for anomaly in listed)
        phrase = {0: "anomaly_table_down", count: "anomaly_table_up"}.get(up, "anomaly_table")
        if count != len(listed):
            phrase = "anomaly_table_cut"
        title = say(phrase, up=up, down=len(listed) - up, kept=len(listed), n=count)
        rows = [
            [say(name) for name in ("category", "slot", "measure", "actual", "usual", "change")]
        ]
        rows += [
            [
                shorten(anomaly.category, _NAME_WIDTH),
                name_of(anomaly.week, say.grain),
                say.measure(anomaly.measure),
                whole(anomaly.actual),
                whole(anomaly.usual),
                f"{anomaly.change:+,.0f}%",
            ]
            for anomaly in listed
        ]
        widest = max(cell_len(row[0]) for row in rows)
        widths = [max(12, widest), 12, 10, 12, 12, 11]
        self._slides.table(self._slides.page(title), rows, widths, words=3)

    def _leading(self) -> list[Anomaly]:
        """The anomalies that get a slide: the largest that each tell something new."""
        by_category: dict[object, Anomaly] = {}
        for anomaly in self._analysis.anomalies:
            by_category.setdefault((anomaly.measure, anomaly.category), anomaly)
        by_week: dict[object, Anomaly] = {}
        for anomaly in by_category.values():
            by_week.setdefault((anomaly.measure, anomaly.week, anomaly.change > 0), anomaly)
        return list(by_week.values())[:_CLOSE_UPS]

    def _close_up(self, anomaly: Anomaly) -> None:
        say = self._say
        is_stock = anomaly.measure == "stock"
        values = self._weekly.series["stock" if is_stock else "sales"].categories[anomaly.category]
        full = [(row, v) for row, v in zip(self._rows, values, strict=True) if not row.partial]
        abnormal = {
            other.week
            for other in self._analysis.anomalies
            if (other.category, other.measure) == (anomaly.category, anomaly.measure)
        }
        name = say("stock") if is_stock else self._in_currency(say.measure(say.subject))
        slide = self._slides.page(self._headline(anomaly), say("marked_slots", what=name))
        charts.columns(
            slide,
            name,
            self._labels([row for row, _ in full]),
            [value for _, value in full],
            {number: ALERT for number, (row, _) in enumerate(full) if row.week in abnormal},
            (LEFT, 1.8, 9.4, 5.0),
        )
        tiles = [
            (say("actual"), whole(anomaly.actual), True),
            (say("usual"), whole(anomaly.usual), False),
            (say("change"), f"{anomaly.change:+,.0f}%", True),
        ]
        for number, tile in enumerate(tiles):
            self._slides.tile(slide, (10.3, 1.95 + number * 1.6, 2.33, 1.4), *tile)

    def _tables(self) -> None:
        say, weeks = self._say, self._rows
        header = [say("slot"), self._in_currency(say.measure(say.subject)), say("on_the_last")]
        header += [say("closing_stock")] if self._counted else []
        rows = [
            [
                say("part_slot" if row.partial else "full_slot", name=name_of(row.week, say.grain)),
                whole(row.sales),
                _growth(before, row, say.grain),
                "–" if row.stock is None else whole(row.stock),
            ][: len(header)]
            for before, row in zip([None, *weeks], weeks, strict=False)
        ]
        size = ceil(len(rows) / ceil(len(rows) / _TABLE_ROWS))
        for first in range(0, len(rows), size):
            shown = weeks[first : first + size]
            start, end = (name_of(shown[at].week, say.grain) for at in (0, -1))
            slide = self._slides.page(say("appendix", start=start, end=end))
            self._slides.table(slide, [header, *rows[first : first + size]], [1] * len(header), 1)

    def _notes(self) -> None:
        method = self._say("method", window=WINDOW, score=str(MIN_SCORE), share=100 * MIN_SHARE)
        notes = [method, *self._about.notices, *self._weekly.remarks, *self._analysis.remarks]
        pages: list[list[str]] = []
        room = 0.0
        for note in dict.fromkeys(notes):
            needed = ceil(cell_len(note) / _NOTE_WIDTH) + 0.6
            if needed > room:
                pages.append([])
                room = _NOTE_LINES
            pages[-1].append(note)
            room -= needed
        for page in pages:
            self._slides.bullets(self._say("notes"), page, 14, (LEFT, 1.5, WIDTH, 5.3))

    def _peak(self) -> str:
        best = max(self._rows, key=lambda row: row.sales)
        value = self._money(self._say.rounded(best.sales))
        return self._say("peak", value=value, when=self._say.when(best.week, brief=True))

    def _leader(self) -> str:
        """The finding about the largest category; empty if there is nothing to rank."""
        top = self._about.top_categories
        if len(top) < 2 or top[0].share is None:
            return ""
        name = shorten(top[0].category, _NAME_WIDTH)
        return self._say("leader", category=name, share=f"{top[0].share:g}")

    def _headline(self, anomaly: Anomaly) -> str:
        return self._say(
            "headline_above" if anomaly.change > 0 else "headline_below",
            category=shorten(anomaly.category, _NAME_WIDTH),
            measure=self._say.measure(anomaly.measure, inside=True),
            change=abs(anomaly.change),
            when=self._say.when(anomaly.week, brief=True),
        )

    def _labels(self, weeks: list[Week]) -> list[str]:
        say = self._say
        is_brief = say.grain in ("day", "week") and (weeks[-1].week - weeks[0].week).days < 360
        return [say.tick(row.week) if is_brief else name_of(row.week, say.grain) for row in weeks]

    def _in_currency(self, what: str) -> str:
        unit = self._about.currency
        return self._say("in_unit", what=what, currency=unit) if unit else what

    def _money(self, figure: str) -> str:
        unit = self._about.currency
        if not unit:
            return figure
        if unit in ("$", "£", "€", "¥"):
            return unit + figure
        return figure + unit if unit == "元" else f"{figure} {unit}"


def _growth(before: Week | None, row: Week, grain: Grain) -> str:
    """The change on the slot before, where the two can be compared."""
    if before is None or before.partial or row.partial or before.sales <= 0:
        return "–"
    is_next = start_of(before.week, grain, 1) == row.week
    return f"{row.sales / before.sales - 1:+.1%}" if is_next else "–"
