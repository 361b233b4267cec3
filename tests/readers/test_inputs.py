import datetime as dt
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, create_model

from cardmesh import Example
from cardmesh.readers import mentions, read_input
from cardmesh.readers.inputs import read_answer
from cardmesh.readers.names import near_names
from cardmesh.schema.marks import Mark, Period
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import properties

TODAY = dt.date(2026, 6, 17)
NAMES = {"variety": ["秦油20", "秦油2026", "Golden Acre 7"]}
LAST_30 = {"start": "2026-05-19", "end": "2026-06-17"}


class Dossier(BaseModel):
    variety: str
    copies: int = 1
    parts: list[Literal["profile", "verdict", "documents"]] = []


class Query(BaseModel):
    period: Period
    region: Annotated[Literal["east", "west"], Mark(aliases={"east": ["华东"], "west": ["华西"]})]
    grain: Annotated[Literal["day", "week"], Mark(aliases={"week": ["周", "weekly"]})] = "day"
    top: Annotated[int, Field(ge=1, le=50), Mark(words=["前"])] = 5
    slides: Annotated[bool, Mark(words=["PPT"])] = False


class Birth(BaseModel):
    birth_date: Annotated[dt.date, Mark(words=["born"])]
    birth_time: dt.time | None = None
    gender: Annotated[Literal["male", "female"], Mark(aliases={"male": ["男"], "female": ["女"]})]
    calendar: Annotated[Literal["solar", "lunar"], Mark(aliases={"lunar": ["农历"]})] = "solar"
    leap: Annotated[bool, Mark(words=["闰"])] = False


class Scale(BaseModel):
    scale: Literal["PHQ-9", "GAD-7"]
    answers: list[Annotated[int, Field(ge=0, le=3)]]


class Meal(BaseModel):
    food: str
    grams: Annotated[float, Field(gt=0)]


class Trip(BaseModel):
    origin: Annotated[Literal["Paris", "Rome"], Mark(words=["from"])]
    destination: Annotated[Literal["Paris", "Rome"], Mark(words=["to"])]
    ticket: Annotated[str, Field(pattern=r"^[A-Z]{2}-\d+$")]
    when: dt.datetime
    days: int
    weight_kg: float


MODELS = [Dossier, Query, Birth, Scale, Meal, Trip]
SCHEMAS = {model: model.model_json_schema() for model in MODELS}
EXAMPLES = [
    Example("how many calories are in 200 g of rice", {"food": "rice", "grams": 200}),
    Example("100克米饭有多少热量", {"food": "米饭", "grams": 100}),
]


def read(model, text):
    return read_input(SCHEMAS[model], text, today=TODAY, names=NAMES, examples=EXAMPLES)


@pytest.mark.parametrize(
    ("model", "text", "values"),
    [
        (Dossier, "为秦油 ２０２６写一份材料", {"variety": "秦油2026"}),
        (Dossier, "golden acre 7, 3 copies", {"variety": "Golden Acre 7", "copies": 3}),
        (Dossier, "秦油20和秦油2026", {}),
        (Dossier, "不是秦油20，是秦油2026", {"variety": "秦油2026"}),
        (Dossier, "Describe 秦油20261", {}),
        (Dossier, "the verdict and profile, no documents", {"parts": ["verdict", "profile"]}),
        (Dossier, "everything except the profile", {"parts": ["verdict", "documents"]}),
        (
            Query,
            "把华东区最近三个月的销售和库存按周汇总，做成 PPT",
            {
                "period": {"start": "2026-03-18", "end": "2026-06-17"},
                "region": "east",
                "grain": "week",
                "slides": True,
            },
        ),
        (Query, "look at my last 30 days and tell me how to train next week", {"period": LAST_30}),
        (Query, "compare last month with this month", {}),
        (Query, "前五，不要PPT", {"top": 5, "slides": False}),
        (Query, "top 500 in the west, not the east", {"region": "west"}),
        (
            Birth,
            "女，一九九〇年农历闰五月初五下午三点半生",
            {
                "birth_date": "1990-05-05",
                "birth_time": "15:30:00",
                "gender": "female",
                "calendar": "lunar",
                "leap": True,
            },
        ),
        (
            Birth,
            "How is today for a female born 17 May 1990 at 3pm?",
            {"birth_date": "1990-05-17", "birth_time": "15:00:00", "gender": "female"},
        ),
        (Birth, "What is my fortune today?", {}),
        (Birth, "born 03/04/1990", {}),
        (Scale, "phq9: 0,1,2,0,3", {"scale": "PHQ-9", "answers": [0, 1, 2, 0, 3]}),
        (Scale, "GAD-7 1 1 0", {"scale": "GAD-7", "answers": [1, 1, 0]}),
        (Scale, "0, 1, 7", {}),
        (Meal, "Calories in 150 grams of Brown Rice?", {"food": "Brown Rice", "grams": 150}),
        (Meal, "两百克鸡胸肉有多少热量", {"food": "鸡胸肉", "grams": 200}),
        (Meal, "food: fried rice, grams=80", {"food": "fried rice", "grams": 80}),
        (Meal, '2 kg of "oats"', {"food": "oats"}),
        (Meal, "1,5 g of it", {}),
        (Meal, "which one is best", {}),
        (Meal, "how many calories are in 3 eggs", {}),
        (Query, "不要华东和华西", {}),
        (Query, "这两天很累，看看我最近30天的数据", {"period": LAST_30}),
        (Birth, "around 3 or 4 pm", {}),
        (
            Trip,
            "AB-123 to Rome from Paris tomorrow at 9am for 3 days with 20kg",
            {
                "origin": "Paris",
                "destination": "Rome",
                "ticket": "AB-123",
                "when": "2026-06-18T09:00:00",
                "days": 3,
                "weight_kg": 20,
            },
        ),
        (Trip, "Rome, 3", {}),
    ],
)
def test_a_request_fills_just_the_fields_that_it_settles(model, text, values):
    assert read(model, text) == values


@pytest.mark.parametrize(
    ("model", "field", "text", "values"),
    [
        (Meal, "grams", "200", {"grams": 200}),
        (Meal, "grams", "2020", {"grams": 2020}),
        (Meal, "grams", "2 kg", {}),
        (Meal, "food", " Formula 1. ", {"food": "Formula 1"}),
        (Dossier, "variety", "我是说秦油2026", {"variety": "秦油2026"}),
        (Dossier, "variety", "秦油2027", {"variety": "秦油2027"}),
        (Dossier, "variety", "秦油20 or 秦油2026", {}),
        (Query, "slides", "是", {"slides": True}),
        (Query, "slides", "No, thanks", {"slides": False}),
        (Birth, "birth_date", "1990-05-17，男", {"birth_date": "1990-05-17", "gender": "male"}),
        (Scale, "answers", "2", {"answers": [2]}),
        (Trip, "origin", "Rome", {"origin": "Rome"}),
        (Trip, "days", "three", {"days": 3}),
    ],
)
def test_a_bare_value_answers_a_question(model, field, text, values):
    assert read_answer(SCHEMAS[model], field, text, today=TODAY, names=NAMES) == values


def test_a_request_field_takes_the_request_and_keeps_it_through_an_answer():
    schema = create_model("Ask", text=Annotated[str, Mark(request=True)], n=int).model_json_schema()
    assert read_input(schema, "Why  so?", today=TODAY) == {"text": "Why  so?"}
    assert read_answer(schema, "n", "4", today=TODAY) == {"n": 4}


def test_near_names_come_best_first():
    assert near_names("请写秦油2027的材料", NAMES["variety"])[:2] == ["秦油2026", "秦油20"]
    assert near_names("a dossier for goldn acre", NAMES["variety"]) == ["Golden Acre 7"]
    assert near_names("write me a dossier", NAMES["variety"]) == []


@pytest.mark.parametrize(
    ("model", "field", "text", "said", "invented"),
    [
        (Birth, "birth_date", "一九九〇年五月十七日", "1990-05-17", "1990-01-01"),
        (Birth, "birth_time", "at 3pm", "15:00", "03:00:00"),
        (Meal, "grams", "two hundred grams on 2026-05-17", 200.0, 17),
        (Meal, "food", "the price of Eggs", "egg", "rice"),
        (Dossier, "variety", "秦油2026", "秦油2026", "秦油20"),
        (Scale, "answers", "0,1,2", [0, 1, 2], [0, 1, 2, 0, 0]),
        (Query, "period", "last 30 days", LAST_30, {"start": "2025-01-01", "end": "2025-01-30"}),
    ],
)
def test_an_invented_value_is_not_mentioned(model, field, text, said, invented):
    schema = properties(SCHEMAS[model])[field]
    assert mentions(schema, said, text, today=TODAY, names=NAMES.get(field, ()))
    assert not mentions(schema, invented, text, today=TODAY, names=NAMES.get(field, ()))


PIECES = [
    *["last ", "next ", "since ", "from ", " to ", "May ", "march", "Q3", "days", "week", "pm"],
    *["not ", "food:", "top ", "east", "one ", "hundred ", "12", "31", "2026", "9999"],
    *["最近", "以来", "秦油"],
    *'019g-/,.: \n"²İ年月日点半上到十两万廿初闰',
]
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join))
def test_whatever_is_read_is_valid_for_its_field(text):
    for model, schema in SCHEMAS.items():
        answers = [read_answer(schema, f, text, today=TODAY) for f in list(model.model_fields)[:2]]
        for values in (read(model, text), *answers):
            for name, value in values.items():
                model.__pydantic_validator__.validate_assignment(
                    model.model_construct(), name, value
                )
            if model not in (Birth, Trip):  # JSON Schema's times need a zone; people give none.
                assert not problems(values, schema, partial=True)


@seeded
@given(
    st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2099, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M", "%B %d, %Y at %I:%M %p", "%Y年%m月%d日%H点%M分"]),
)
def test_a_written_moment_reads_back(moment, form):
    assert read(Birth, moment.strftime(form)) == {
        "birth_date": moment.date().isoformat(),
        "birth_time": moment.strftime("%H:%M:00"),
    }


@seeded
@given(st.integers(1, 10**9), st.sampled_from(["{} g", "{:,} grams", "{}克", "grams: {}"]))
def test_a_written_amount_reads_back(amount, form):
    assert read(Meal, form.format(amount)) == {"grams": amount}


@pytest.mark.parametrize("piece", ["1", "1,", "一", "one ", "may ", "秦油", " ", "“", "3月到"])
def test_a_long_repetitive_text_does_not_hide_what_follows_it(piece):
    text = piece * (20_000 // len(piece)) + "; the west"
    assert read(Query, text)["region"] == "west"


@pytest.mark.parametrize("name", ["book_id", "bookId"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("are 2 copies of Dune in stock?", None),
        ("do you have 2 of Dune?", None),
        ("I want 2 books", None),
        ("please book 1 seat", None),
        ("a book for 2", None),
        ("print 20000 copies", None),
        ("沙丘还有2本吗", None),
        ("is book 2 available?", 2),
        ("are 3 copies of book 2 in stock?", 2),
        ("look up id 2", 2),
        ("3 copies of #2", 2),
        ("book_id=2", 2),
        ("编号2还有3本吗", 2),
        ("2号还有货吗", 2),
        ("are 3 copies of 40213 in stock?", 40213),
    ],
)
def test_an_id_is_never_read_from_an_amount(name, text, expected):
    schema = create_model("Stock", **{name: (int, ...)}).model_json_schema()
    assert read_input(schema, text, today=TODAY).get(name) == expected


def test_ids_and_amounts_go_to_their_own_fields():
    class Loan(BaseModel):
        book_id: int
        member_id: int
        copies: int

    schema = Loan.model_json_schema()
    read = read_input(schema, "lend 3 copies of book #2 to member 7", today=TODAY)
    assert read == {"book_id": 2, "member_id": 7, "copies": 3}
    assert read_answer(schema, "book_id", "2", today=TODAY) == {"book_id": 2}
    assert read_answer(schema, "book_id", "2 copies", today=TODAY) == {"copies": 2}
    assert not mentions(properties(schema)["book_id"], 2, "2 copies of Dune", today=TODAY)


@pytest.mark.parametrize(
    ("fields", "text", "values"),
    [
        ("weight_kg", "寄两公斤半到上海多少钱", [2.5]),
        ("weight_kg", "send 2 kg and a half", [2.5]),
        ("weight_kg", "send 1 1/2 kg", [1.5]),
        ("weight_kg", "2公斤半价", [2]),
        ("weight_kg", "2公斤半小时送到", [2]),
        ("weight_kg", "两公斤一共多少钱", [2]),
        ("weight_kg", "send 2 kg 500 km", [2]),
        ("weight_kg", "send 2 kg 500 g", []),
        ("weight_kg", "2公斤500克", []),
        ("grams", "2 kg and 500 g", []),
        ("height_m", "身高1米75", []),
        ("height_ft", "I am 5 ft 10", []),
        ("hours", "租两个半小时", [2.5]),
        ("hours", "for 1 hour 30 minutes", []),
        ("hours minutes", "for 1 hour 30 minutes", [1, 30]),
        ("people", "3人半天", [3]),
    ],
)
def test_an_amount_is_read_whole_or_not_at_all(fields, text, values):
    schema = {"properties": {name: {"type": "number"} for name in fields.split()}}
    assert list(read_input(schema, text, today=TODAY).values()) == values


def test_a_field_called_min_is_not_taken_to_be_in_minutes():
    schema = {"properties": {name: {"type": "number"} for name in ("min", "max")}}
    assert read_input(schema, "min 5 kg, max 9 kg", today=TODAY) == {"min": 5, "max": 9}
