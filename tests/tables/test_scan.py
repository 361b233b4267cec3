"""Files whose columns are not known beforehand."""

from datetime import date

import pytest

from cardmesh.tables import Column, TableError, read_table, scan_table


def scan(text, columns=None, **options):
    return scan_table(text.encode(), "a.csv", columns, **options)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["2024-01-31 10:15:00 -0500", "2024-02-01"], "date"),
        (["31.01.2024", "01.02.2024"], "date"),
        (["20240131", "20240201"], "date"),
        (["2024-01", "Feb 2024", "2024年3月"], "month"),
        (["45000", "45001"], "number"),
        (["1.5", "$2", "#DIV/0!", ""], "number"),
        (["570247", "C570248"], "text"),
        (["007", "008"], "text"),
        (["1234567890123456789"], "text"),
        (["red", "blue", "3"], "text"),
    ],
)
def test_a_columns_kind_is_told_from_its_values(cells, kind):
    assert scan("\n".join(["Wer,Was", *(f"x,{cell}" for cell in cells)])).kinds["Was"] == kind


def test_the_header_is_found_by_its_shape_and_totals_are_left_out():
    text = "Sales\nAm;heute\n\nTag;Ort;Art;Netto\n25.01.2024;Ulm;x;1,5\n;Ulm total;;1,5"
    found = scan(text, {"a": Column(["Sales"], required=False)})
    assert found.kinds == {"Tag": "date", "Ort": "text", "Art": "text", "Netto": "number"}
    assert (found.matched, list(found.lines)) == ({}, [5])
    assert found.read("Netto").column("Netto") == [1.5]
    assert "skipped as a total" in found.notes_in("en")[-1]


def test_every_column_has_a_name_of_its_own():
    found = scan(",Sum,Sum,\n2024-01-25,1,2,\n")
    assert list(found.kinds) == ["Column 1", "Sum", "Sum (2)"]
    assert found.read("Sum (2)").column("Sum (2)") == [2]


def test_a_column_is_refused_only_when_it_is_read():
    found = scan("Name,Due\nA,01/02/2024\n")
    assert found.read("Name").column("Name") == ["A"]
    with pytest.raises(TableError, match="may be 2024-01-02 or 2024-02-01"):
        found.read("Due")
    with pytest.raises(TableError, match="It has 'Name', 'Due'"):
        found.read("Paid")


def test_a_month_is_read_as_its_first_day():
    table = read_table(b"M\n2024-02\nQ2 2024\n", "a.csv", {"m": Column(["M"], "month")})
    assert table.column("m") == [date(2024, 2, 1), date(2024, 4, 1)]


@pytest.mark.parametrize("error", ["#DIV/0!", "#NAME?", "#¡VALOR!", "#ДЕЛ/0!"])
def test_a_formulas_error_in_an_optional_column_is_noted_and_empty(error):
    columns = {"a": Column(["A"], "number"), "b": Column(["B"], "number", required=False)}
    table = read_table(f"A,B\n1,{error}\n".encode(), "a.csv", columns)
    assert table.column("b") == [None]
    assert error in table.notes[0]
