"""Formats, encodings and layouts: a file as people save it reads like a clean one."""

import io
import json
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import duckdb
import openpyxl
import pytest

from cardmesh.tables import Column, TableError, decode_text, read_table, workbook

COLUMNS = {
    "name": Column(["名称", "name"]),
    "day": Column(["日期", "date"], "date"),
    "height": Column(["株高", "plant height"], "number"),
}
CLEAN = "名称,日期,株高\n秦油,2024-01-25,168.5\n华油,2024-02-03,170\n"
ROWS = [
    {"name": "秦油", "day": date(2024, 1, 25), "height": 168.5},
    {"name": "华油", "day": date(2024, 2, 3), "height": 170},
]
CELLS = [["名称", "日期", "株高"], *(list(row.values()) for row in ROWS)]


def read(data, columns=COLUMNS, **options):
    return read_table(data.encode() if isinstance(data, str) else data, "f", columns, **options)


def book(**sheets):
    result = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = result.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return result


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_the_encoding_makes_no_difference(encoding):
    assert list(read(CLEAN.encode(encoding)).rows()) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[(text, "gbk") for text in ["A,弱\n", "name,r\nA,高抗\n", "日期,区域\n", "品種名稱,株高"]],
        *[
            (text, "cp1252")
            for text in ["Müller,Zürich", "Café;12,5 €", "mug,£5", "Runner’s", "Größe"]
        ],
    ],
)
def test_short_legacy_files_are_decoded(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " ， "),
        f"```csv\n{CLEAN}```\n",
        "sep=|\n" + CLEAN.replace(",", "|"),
        "\n,,\n" + CLEAN.replace("\n", ",,\n\n"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("名称,日期,株高", " NAME ,Date*,plant_height_cm"),
        CLEAN.replace("名称,日期,株高", "名称 Name,日　期,株高（厘米）"),
        json.dumps(ROWS, default=str).replace("day", "date").replace("height", "株高"),
        json.dumps({"data": {"rows": CELLS}}, default=str),
        "\n".join(json.dumps(dict(zip(CELLS[0], r, strict=True)), default=str) for r in CELLS[1:]),
    ],
)
def test_the_dialect_makes_no_difference(text):
    table = read(text)
    assert (list(table.rows()), table.notes) == (ROWS, [])


LEGACY = {
    "cp1251": ["Москва", "Нижний Новгород", "Казань"],
    "cp1252": ["Köln Süd", "Málaga", "Besançon"],
    "gb18030": ["上海市场", "北京分公司", "广州仓库"],
    "big5": ["台北市場", "高雄分公司", "台中倉庫"],
    "shift_jis": ["東京の本店", "大阪センター", "さっぽろ"],
    "euc_jp": ["東京の本店", "大阪センター", "さっぽろ"],
    "cp949": ["서울 본점", "부산 지점", "대구 창고"],
}
NAMES = {"name": Column(["name"])}


def listed(names):
    return "name,n\r\n" + "".join(f"{name},{n}\r\n" for n, name in enumerate(names))


@pytest.mark.parametrize(("encoding", "names"), LEGACY.items())
def test_a_legacy_encoding_is_detected_and_the_guess_is_noted(encoding, names):
    table = read(listed(names).encode(encoding), NAMES)
    assert table.column("name") == names
    assert table.notes[0].startswith("f: read as ")


@pytest.mark.parametrize(
    "text",
    ["a,1\n" * 60_000 + "华东,2\n", "a\x1b[0m,é\x1a", "+ABCDEFGH-", "GIF89a,1", ""],
    ids=range(5),
)
def test_utf8_is_read_whatever_else_it_looks_like(text):
    assert decode_text(text.encode()) == text


@pytest.mark.parametrize("encoding", ["cp1250", "ISO-8859-2", "cp852", "utf-8-sig", "UTF-16"])
def test_the_caller_can_name_the_encoding(encoding):
    data = listed(["Łódź"]).encode(encoding)
    table = read(data, NAMES, encoding=encoding)
    assert (table.column("name"), table.notes) == (["Łódź"], [])
    assert decode_text(data, encoding=encoding) == listed(["Łódź"])


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("klingon", "'klingon', which is no known encoding"),
        ("base64", "no known encoding"),
        ("utf-8", "f is not text in utf-8.*position 8"),
    ],
)
def test_an_encoding_that_does_not_fit_is_refused(encoding, message):
    with pytest.raises(TableError, match=message):
        read(listed(["Über"]).encode("cp1252"), NAMES, encoding=encoding)


def test_every_skipped_row_is_in_the_notes():
    table = read(f"Trial, 2024\n{CLEAN}华东 小计,,338.5\n{CLEAN}合计,,677\nSource: station,,\n")
    assert list(table.rows()) == ROWS * 2
    assert list(table.lines) == [3, 4, 7, 8]
    assert table.notes == [
        "f: skipped above the header: line 1 ('Trial').",
        "f: skipped as a total: line 5 ('华东 小计'), line 9 ('合计').",
        "f: skipped as a repeated header: line 6 ('名称').",
        "f: skipped as a remark: line 10 ('Source: station').",
    ]


@pytest.mark.parametrize(
    "header",
    ["名称,日期,株高\n,,(cm)", "名称,记录,\n,日期,株高/cm", "名称,日期,株高(cm)\n---,---,--:"],
)
def test_a_header_may_take_two_rows(header):
    table = read(CLEAN.replace("名称,日期,株高", header))
    assert (list(table.rows()), table.units) == (ROWS, {"height": "cm"})


def test_a_choice_between_like_headers_is_in_the_notes():
    table = read("Sales (%),Sales (USD)\n1,2\n", {"sales": Column(["sales"], "number")})
    assert table.column("sales") == [2]
    assert table.notes == ["f: read 'Sales (USD)' in column 2, not 'Sales (%)' in column 1."]


def test_records_that_resemble_totals_or_remarks_are_kept():
    table = read(CLEAN + "Total Care,2024-01-01,1\nUnmeasured,,\n")
    assert table.column("name")[2:] == ["Total Care", "Unmeasured"]


def test_lines_count_the_breaks_inside_a_cell():
    table = read('name,x\r\n"a\r\nb",1\r\n"Big" box,2\r\nc,3', {"name": COLUMNS["name"]})
    assert (table.column("name"), list(table.lines)) == (["a\nb", "Big box", "c"], [2, 4, 5])


def test_headers_can_be_repeated_optional_or_named_by_the_caller():
    columns = {
        "km": Column(["Distance"], "number"),
        "m": Column(["Distance"], "number", occurrence=2),
        "pace": Column(["Pace"], required=False),
        "climb": Column(["Ascent"], "number"),
    }
    table = read("Distance,Up (ft),Distance\n5,7,5000\n", columns, headers={"climb": "up"})
    assert list(table.rows()) == [{"km": 5, "m": 5000, "pace": None, "climb": 7}]
    assert table.matched == {"km": "Distance", "m": "Distance", "climb": "Up (ft)"}
    assert table.units == {"climb": "ft"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "f is empty"),
        ("名称;日期;x\na;b;c", r"no column for height \(headed '株高'.*are '名称', '日期', 'x'"),
        (CLEAN + "a,2024-01-01,1,234\n", "line 4: 4 cells under 3 headers"),
        (CLEAN + '"a,2024-01-01,1\nb,2024-01-01,2\n', "line 4: a quotation mark"),
        ('[{"name": 1},\n{]', "line 2: not valid JSON"),
        ("<html><table>", "Save it as XLSX or CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\0\r", "not text"),
        (b"PK\x03\x04cut short", "not a workbook"),
        (b"PAR1\0cut short", "damaged Parquet"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(data, message):
    with pytest.raises(TableError, match=message):
        read(data)


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns():
    rows = [[], [None, "Title"], *([None, *row] for row in CELLS)]
    table = read(saved(book(Cover=[["Hello"]], Data=rows)))
    assert (list(table.rows()), list(table.lines)) == (ROWS, [4, 5])


def test_two_sheets_with_the_columns_need_a_choice():
    data = saved(book(Jan=CELLS[:2], Feb=CELLS))
    with pytest.raises(TableError, match="'Jan', 'Feb'"):
        read(data)
    assert list(read(data, sheet="feb").rows()) == ROWS


def test_cells_read_as_the_spreadsheet_shows_them():
    rows = [
        [],
        [None, "id", "cv", "time"],
        [None, 2026, 0.028, timedelta(hours=25)],
        [None, None, 3],
    ]
    shown = book(Data=rows)
    shown["Data"]["C3"].number_format = "0.0%"
    shown["Data"].merge_cells("B3:B4")
    columns = {"id": Column(["id"]), "cv": Column(["cv"], "number"), "time": Column(["time"])}
    assert list(read(saved(shown), columns).rows()) == [
        {"id": "2026", "cv": 2.8, "time": "25:00:00"},
        {"id": "2026", "cv": 3, "time": None},
    ]


def test_a_workbook_too_large_for_memory_is_refused(monkeypatch):
    sparse = book(Data=CELLS)
    sparse["Data"]["CV400000"] = "stray"
    with pytest.raises(TableError, match="400,000 rows and 100 columns"):
        read(saved(sparse))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(TableError, match=r"unpacks to.*Save it as CSV"):
        read(saved(book(Data=CELLS)))


def test_parquet_reads_like_csv(tmp_path):
    duckdb.sql(
        "FROM (VALUES ('秦油', DATE '2024-01-25', 168.5::REAL), ('华油', DATE '2024-02-03', 170))"
        " t(名称, 日期, 株高)"
    ).write_parquet(str(tmp_path / "f"))
    assert list(read((tmp_path / "f").read_bytes()).rows()) == ROWS


def test_parquet_without_duckdb_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(TableError, match=r"duckdb.*cardmesh\[sales\]"):
        read(b"PAR1\0")


def test_importing_the_reader_loads_no_file_library():
    code = "import sys, cardmesh.tables; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "python_calamine", "chardet"} & set(loaded)


def test_the_documented_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "tables.md").read_text(encoding="utf-8")
    example = {}
    for block in page.split("```python")[1:]:
        exec(block.split("```")[0], example)
    assert example["table"].column("day") == [date(2024, 1, 25)]


def test_notes_are_also_in_chinese():
    data = "销售表\n品名,金额\n苹果,3\n梨,不详x\n合计,3\n".encode()
    columns = {"name": Column(["品名"]), "amount": Column(["金额"], "number", strict=False)}
    assert read_table(data, "表.csv", columns).notes_in("zh") == [
        "表.csv：第 1 行（'销售表'）在表头上方，已跳过。",
        "表.csv：第 5 行（'合计'）是合计，已跳过。",
        "表.csv：第 4 行 '金额' 列的 '不详x' 无法采用，已按空值处理。",
    ]
