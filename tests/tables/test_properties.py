import csv
import io
from contextlib import suppress
from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from cardmesh.tables import Column, TableError, read_table

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
COLUMNS = {
    "name": Column(["名称"]),
    "day": Column(["日期"], "date"),
    "amount": Column(["金额"], "number"),
}
RECORDS = st.tuples(
    st.text('ab华东油,;"\n', max_size=8).map(lambda text: f"x{text}x"),
    st.dates(date(1970, 1, 1), date(2060, 1, 1)),
    st.integers(-(10**11), 10**11).map(lambda cents: cents / 100),
)
FRAGMENTS = [*"0123456789.,;-/:()%'\"\n e年月日十万¥²٣", "2024", "jan", "pm", "合计", "1e400"]


@seeded
@given(
    records=st.lists(RECORDS, max_size=6),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gb18030", "utf-16"]),
    delimiter=st.sampled_from(",;\t|"),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    layout=st.sampled_from(["%Y-%m-%d", "%Y年%m月%d日", "%d.%m.%Y", "%b %d, %Y", "%Y%m%d"]),
    titles=st.integers(0, 2),
)
def test_what_is_written_in_any_dialect_reads_back(
    records, encoding, delimiter, marks, layout, titles
):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerows([*[["报表"]] * titles, ["名称", "日期", "金额"]])
    for name, day, amount in records:
        number = f"{amount:,.2f}".translate(str.maketrans(",.", marks))
        writer.writerow([name, day.strftime(layout), number])
    table = read_table(file.getvalue().encode(encoding), "f", COLUMNS)
    assert [tuple(row.values()) for row in table.rows()] == records


@seeded
@given(
    start=st.sampled_from([b"", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b'[{"', b"\xff\xfe"]),
    rest=st.binary(max_size=200),
)
def test_arbitrary_bytes_raise_nothing_but_table_error(start, rest):
    with suppress(TableError):
        table = read_table(start + rest, "f", COLUMNS)
        assert len(list(table.rows())) == len(table.lines)


@seeded
@given(cells=st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=9).map("".join), max_size=6))
def test_arbitrary_cells_are_read_or_refused_but_never_lost(cells):
    file = io.StringIO()
    csv.writer(file).writerows([["id", "v"], *(["x", cell] for cell in cells)])
    for kind in ("text", "number", "datetime"):
        columns = {"id": Column(["id"]), "v": Column(["v"], kind, required=False, strict=False)}
        with suppress(TableError):
            assert len(read_table(file.getvalue().encode(), "f", columns)) == len(cells)
