"""Values keep their meaning from one skill to the next, to the report and to the caller."""

import json
import math
import re
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import pytest
from pydantic import (
    AliasChoices,
    AliasGenerator,
    AliasPath,
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    create_model,
)
from pydantic.alias_generators import to_camel

from cardmesh import Ask, CardmeshError, Context, Mark, Worker
from cardmesh.schema.walking import masked
from cardmesh.testing import LocalWorker
from tests.mesh import state, states, task

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def relay(value, received):
    """A worker that gives `value`, and takes its model whole or as a field."""
    kind, worker = type(value), Worker("relay")
    holder = create_model("Holder", held=kind)

    @worker.skill
    def give() -> kind:
        return value

    @worker.skill
    def whole(given: kind) -> dict:
        received.append(given)
        return {}

    @worker.skill
    def field(given: holder) -> dict:
        received.append(given.held)
        return {}

    return worker


async def relayed(mesh, value):
    """What the next skills receive, the caller's data, and the report."""
    received = []
    plan = [task(s, f"relay.{s}", depends_on=["give"]) for s in ("whole", "field")]
    async with mesh.team(relay(value, received), max_revisions=0) as client:
        run = await client.run("team", "go", plan=[task("give", "relay.give"), *plan])
        assert state(run) == "succeeded", run
        return received, await client.data(run.tasks[0]), run.report.markdown


ALIASES = {
    "serialization": ({"serialization_alias": "openItems"}, "openItems"),
    "validation": ({"validation_alias": "OPEN"}, "open_items"),
    "alias": ({"alias": "openItems"}, "openItems"),
    "two": ({"validation_alias": "OPEN", "serialization_alias": "openItems"}, "openItems"),
    "choices": ({"validation_alias": AliasChoices(AliasPath("a", 0), "b")}, "open_items"),
    "path": ({"validation_alias": AliasPath("a", 0), "serialization_alias": "n"}, "n"),
}


@pytest.mark.parametrize("default", [0, ...], ids=["optional", "required"])
@pytest.mark.parametrize("kind", ALIASES)
async def test_a_field_with_an_alias_reaches_the_next_skill(mesh, kind, default):
    options, key = ALIASES[kind]
    inner = create_model("Inner", open_items=(int, Field(default, **options)))
    outer = create_model(
        "Outer", open_items=(int, Field(default, **options)), rows=dict[str, list[inner | None]]
    )
    rows = {"a": [inner.model_construct(open_items=7)]}
    value = outer.model_construct(open_items=15, rows=rows)
    received, data, _ = await relayed(mesh, value)
    assert received == [value, value]
    assert data == {key: 15, "rows": {"a": [{key: 7}]}}


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=AliasGenerator(serialization_alias=to_camel))


class Cat(Camel):
    pet_kind: Literal["cat"]
    lives_left: int = Field(0, serialization_alias="count")


class Dog(Camel):
    pet_kind: Literal["dog"]
    tricks_known: int = Field(0, serialization_alias="count")


@dataclass
class Tag:
    name: Annotated[str, Field(serialization_alias="title")] = ""
    title: Annotated[str, Field(serialization_alias="heading")] = ""


class Home(Camel):
    all_pets: tuple[Cat | Dog, Annotated[Cat | Dog, Field(discriminator="pet_kind")]]
    door_tag: Tag
    next_door: "list[Home]" = []


async def test_aliases_hold_in_unions_tuples_dataclasses_and_recursive_models(mesh):
    pets = (Dog(pet_kind="dog", tricks_known=3), Cat(pet_kind="cat", lives_left=9))
    home = Home(all_pets=pets, door_tag=Tag("a", "b"))
    home = home.model_copy(update={"next_door": [home]})
    assert (await relayed(mesh, home))[0] == [home, home]
    received = []
    await LocalWorker(relay(home, received)).acall("whole", home)
    assert received == [home]


@pytest.mark.parametrize("key", ["open_items", "OPEN", "openItems"])
def test_a_returned_dict_may_use_any_name_of_a_field(key):
    class Count(BaseModel):
        open_items: int = Field(0, validation_alias="OPEN", serialization_alias="openItems")

    worker = Worker("w")

    @worker.skill
    def count() -> Count:
        return {key: 15}

    assert LocalWorker(worker).call("count").data == {"openItems": 15}


def test_a_sensitive_field_stays_hidden_under_its_alias():
    class Card(BaseModel):
        pin_code: Annotated[str, Field(serialization_alias="pin"), Mark(sensitive=True)]

    [_, whole, _] = relay(Card(pin_code="x"), [])._describe().skills
    assert masked({"pin": "4711"}, json.loads(whole.input_schema_json)) == {"pin": "[redacted]"}


class Encoded(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64")
    content: bytes


class Page(BaseModel):
    content: bytes = Field(max_length=len(PNG))


class Album(BaseModel):
    cover: bytes
    caption: bytes
    lookalike: bytes
    pages: dict[str, list[Page | None]]
    either: int | bytes
    declared: Base64Bytes
    configured: Encoded


async def test_bytes_arrive_unchanged_and_stay_out_of_the_report(mesh):
    album = Album(
        cover=PNG,
        caption="é".encode(),
        lookalike=b"data:application/octet-stream;base64,AAAA",
        pages={"a": [Page(content=PNG)]},
        either=PNG,
        declared=b"/w==",
        configured=Encoded(content=b"\xff"),
    )
    received, data, report = await relayed(mesh, album)
    assert received == [album, album]
    assert data["cover"].startswith("data:application/octet-stream;base64,iVBORw0KGg")
    assert (data["caption"], data["declared"]) == ("é", "/w==")
    assert "264 bytes" in report
    assert "iVBOR" not in report


async def test_bytes_come_from_a_caller_a_plan_and_an_untyped_result(mesh):
    received = []
    worker = relay(Page(content=b""), received)

    @worker.skill
    def untyped() -> dict[str, Any]:
        return {"pages": [{"content": PNG}, Page(content=PNG)]}

    plan = [
        task("caller", "relay.whole"),
        task("plan", "relay.field", input={"held": {"content": PNG}}),
        task("any", "relay.untyped"),
        *(task(f"n{n}", "relay.field", input_from={"held": f"any/pages/{n}"}) for n in (0, 1)),
    ]
    async with mesh.team(worker) as client:
        await client.run("team", "go", plan=plan, input={"content": PNG})
    await LocalWorker(worker).acall("whole", Page(content=PNG))
    assert received == [Page(content=PNG)] * 5


class Post(BaseModel):
    text: str
    tags: dict[str, Any] = {}


async def test_half_a_surrogate_pair_in_a_result_becomes_a_replacement_character(mesh):
    post = Post(text="cut \ud83d", tags={"a": ["\ud83d" + "\ude00", {"b": "\udc00"}]})
    received, data, report = await relayed(mesh, post)
    assert data == {"text": "cut �", "tags": {"a": ["😀", {"b": "�"}]}}
    assert received == [Post(**data)] * 2
    assert "cut �" in report


async def test_half_a_surrogate_pair_may_be_in_a_request_a_question_or_a_files_name(mesh):
    worker = Worker("w")

    class Short(BaseModel):
        text: str = Field(max_length=50)

    @worker.skill
    async def echo(post: Post, ctx: Context) -> Short:
        if not ctx.answers:
            raise Ask("which \ud83d", choices=["a \ud83d"])
        await ctx.save("\ud83d.txt", b"")
        return {"text": f"{ctx.goal} {post.text} {ctx.answers[0][1]} \ud83d"}

    plan = [task("a", "w.echo", description="d\ud83d", input={"text": "i\ud83d"})]
    async with mesh.team(worker) as client:
        run = await client.run("team", "g\ud83d", plan=plan, labels={"k": "\ud83d"})
        assert (run.waits[0].question.text, run.waits[0].question.choices) == ("which �", ["a �"])
        run = await client.resume(run.request_id, answer="a\ud83d")
        assert await client.data(run.tasks[0]) == {"text": "g� i� a� �"}
    assert run.tasks[0].result.artifacts[0].name == "�.txt"


class Stats(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")
    rows: int
    mean: float
    ratio: int | float
    more: dict[str, Any]


class Maybe(BaseModel):
    mean: float | None
    limit: float = Field(math.inf, le=math.inf)


async def test_nan_and_infinity_are_null_in_data_bindings_and_the_report(mesh):
    worker = Worker("w")

    @worker.skill
    def stats() -> Stats:
        return Stats(rows=3, mean=math.nan, ratio=math.inf, more={"low": [-math.inf]})

    @worker.skill
    def lenient(given: Maybe) -> dict:
        return {"missing": given.mean is None, "own": math.nan}

    @worker.skill
    def strict(given: Stats) -> dict:
        return {}

    plan = [
        task("a", "w.stats"),
        task("b", "w.lenient", input_from={"mean": "a/mean"}),
        task("c", "w.strict", depends_on=["a"]),
    ]
    async with mesh.team(worker, max_revisions=0) as client:
        run = await client.run("team", "go", plan=plan)
    assert states(run) == {"a": "succeeded", "b": "succeeded", "c": "failed"}
    a, b, c = (each.result for each in run.tasks)
    assert a.data_json == '{"rows":3,"mean":null,"ratio":null,"more":{"low":[null]}}'
    assert b.data_json == '{"missing":true,"own":null}'
    assert "mean: Input should be a valid number" in c.error.message
    assert not re.search(r"\b(nan|inf|infinity|null)\b", run.report.markdown, re.I)


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\p{L}+$", "Zoë李", "R2"),
        (r"^[[:alpha:]]+\z", "abc", "a]"),
        (re.compile("^(?!x)[a-z]+$", re.I), "ABC", "Xy"),
    ],
)
async def test_a_pattern_validates_as_in_pydantic(mesh, pattern, good, bad):
    word = Annotated[str, Field(pattern=pattern)]
    keys = dict[word, int] if isinstance(pattern, str) else dict
    kind, worker = create_model("Name", name=word, counts=(keys, {})), Worker("w")

    @worker.skill
    def greet(given: kind) -> kind:
        return given

    values = {"name": good, "counts": {good: 1}}
    async with mesh.team(worker) as client:
        run = await client.run("team", "go", plan=[task("a", "w.greet", input=values)])
        assert await client.data(run.tasks[0]) == values
        with pytest.raises(CardmeshError, match="does not match"):
            await client.run("team", "go", plan=[task("a", "w.greet", input={"name": bad})])
        run = await client.run("team", "go", plan=[task("a", "w.greet")])
        run = await client.resume(run.request_id, answer=good)
        assert (await client.data(run.tasks[0]))["name"] == good


async def test_every_callback_may_have_keyword_only_parameters(mesh):
    worker, seen = Worker("w"), []

    def names(*, ctx):
        return [ctx.task_id]

    async def reader(*, given, context: Context, unrelated=1):
        return {"text": context.task_id * unrelated, **given}

    def validator(note, output, *, given, context: Context):
        seen.append((note, output.text, given.text, context.task_id))
        return False

    def fallback(*, ctx: Context | None = None, given):
        return Post(text=f"{given.text} {ctx.task_id}")

    options = {"reader": reader, "validator": partial(validator, "n"), "fallback": fallback}

    @worker.skill(names={"text": names}, **options)
    async def go(given: Post, *, ctx: Context, mark="!") -> Post:
        return Post(text=ctx.task_id + mark)

    @worker.skill
    def only(*, given: Post) -> Post:
        return given

    plan = [task("a", "w.go"), task("b", "w.only", depends_on=["a"])]
    async with mesh.team(worker) as client:
        run = await client.run("team", "go", plan=plan)
        assert (await client.data(run.tasks[1]))["text"] == "a a"
    assert seen == [("n", "a!", "a", "a")] * 3
