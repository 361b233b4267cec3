import asyncio
import threading
from contextlib import asynccontextmanager, contextmanager
from typing import Annotated

import pytest
from pydantic import BaseModel

from cardmesh import Ask, Context, Decline, Fail, Invalid, Mark, Retry, Worker
from cardmesh.testing import LocalWorker


class Number(BaseModel):
    n: int


def local(function, worker=None, **options):
    worker = worker or Worker("test")
    worker.skill(**options)(function)
    return LocalWorker(worker)


def test_a_misspelt_option_of_a_local_call_is_refused():
    def echo(number: Number) -> Number:
        return number

    with pytest.raises(TypeError, match="'answer'"):
        local(echo).call("echo", {"n": 1}, answer=["2"])


def test_an_async_skill_runs_on_the_loop_and_a_sync_one_off_it():
    async def on_loop() -> bool:
        return threading.current_thread() is threading.main_thread()

    def off_loop() -> bool:
        return threading.current_thread() is threading.main_thread()

    assert local(on_loop).call().data is True
    assert local(off_loop).call().data is False


def test_a_nineteen_digit_integer_and_five_mebibytes_arrive_unchanged():
    def echo(given: Number) -> dict[str, int | str]:
        return {"n": given.n, "text": "字" * 2**21}

    outcome = local(echo).call(input={"n": 9223372036854775807})
    assert outcome.data == {"n": 9223372036854775807, "text": "字" * 2**21}
    assert outcome.card.data_artifact.digest and not outcome.card.data_json


@pytest.mark.parametrize(
    ("raised", "status", "code", "retryable"),
    [
        (Retry("busy"), "failed", "TRY_AGAIN", True),
        (Fail("never"), "failed", "TASK_FAILED", False),
        (Decline("not mine"), "declined", "DECLINED", False),
        (KeyError("oops"), "failed", "SKILL_ERROR", True),
        (SystemExit(1), "failed", "SKILL_ERROR", True),
        (StopIteration(), "failed", "SKILL_ERROR", True),
        (Fail("half a pair: \ud83d"), "failed", "TASK_FAILED", False),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("is_async", [False, True])
def test_whatever_a_skill_raises_becomes_a_result(raised, status, code, retryable, is_async):
    def blocking() -> Number:
        raise raised

    async def awaited() -> Number:
        raise raised

    outcome = local(awaited if is_async else blocking).call()
    error = outcome.card.error
    assert (outcome.status, error.code, error.retryable) == (status, code, retryable)


def test_a_refused_result_is_made_again_with_the_reason():
    heard = []

    def count(ctx: Context) -> Number:
        heard.append(ctx.feedback)
        return Number(n=len(heard))

    def enough(output, ctx):
        if output.n < ctx.constraints["least"]:
            raise Invalid(f"{output.n} is too few")

    assert local(count, validator=enough).call(constraints={"least": 3}).data == {"n": 3}
    assert heard == ["", "1 is too few", "2 is too few"]


def test_after_three_refusals_the_fallback_gives_a_degraded_result():
    calls = []

    def echo(given: Number) -> Number:
        calls.append(given)
        return given

    refusing = {"validator": lambda output: False}
    outcome = local(echo, **refusing, fallback=lambda given: {"n": -given.n}).call(input={"n": 4})
    assert (outcome.status, outcome.data, len(calls)) == ("degraded", {"n": -4}, 3)
    assert local(echo, **refusing).call(input={"n": 4}).card.error.code == "INVALID_RESULT"


@pytest.mark.parametrize("returned", [None, {"n": "many"}, Number.model_construct(n="many")])
def test_an_output_of_the_wrong_type_is_never_passed_on(returned):
    def wrong() -> Number:
        return returned

    outcome = local(wrong).call()
    assert (outcome.card.error.code, outcome.data) == ("INVALID_RESULT", None)


def test_a_skill_with_side_effects_acts_once_and_an_unclear_end_is_not_retried():
    acted = []

    def pay(given: Number) -> Number:
        acted.append(given.n)
        if given.n == 1:
            raise ConnectionResetError
        if given.n == 2:
            raise Retry("nothing was sent")
        return given

    worker = local(pay, side_effects=True, validator=lambda output: False)
    errors = [worker.call(input={"n": n}).card.error for n in (1, 2, 3)]
    assert acted == [1, 2, 3]
    assert [(error.code, error.retryable) for error in errors] == [
        ("OUTCOME_UNKNOWN", False),
        ("TRY_AGAIN", True),
        ("OUTCOME_UNKNOWN", False),
    ]


@pytest.mark.parametrize("named", ["stall", ""])
@pytest.mark.timeout(20)
def test_a_skill_is_stopped_at_its_timeout(named):
    async def stall() -> Number:
        await asyncio.Event().wait()

    assert local(stall, timeout=0.05).call(named).card.error.code == "DEADLINE_EXCEEDED"


@pytest.mark.parametrize("is_async", [False, True])
def test_a_lifespan_surrounds_the_work(is_async):
    events = []

    @contextmanager
    def blocking():
        events.append("open")
        yield "pool"
        events.append("close")

    @asynccontextmanager
    async def awaited():
        with blocking() as pool:
            yield pool

    def use(ctx: Context) -> None:
        events.append(ctx.resources)

    local(use, Worker("test", lifespan=awaited if is_async else blocking)).call()
    assert events == ["open", "pool", "close"]


async def test_state_lasts_is_kept_by_user_and_loses_no_update():
    async def visit(ctx: Context) -> int:
        return await ctx.state.update("visits", lambda count: count + 1, 0)

    worker = local(visit)
    outcomes = await asyncio.gather(*(worker.acall(user="a") for _ in range(10)))
    assert sorted(outcome.data for outcome in outcomes) == list(range(1, 11))
    assert (await worker.acall(user="b")).data == 1


def test_a_sync_skill_reads_and_saves_files(tmp_path):
    def shout(ctx: Context) -> str:
        file = ctx.sync(ctx.file("note"))
        ctx.sync(ctx.save("loud.txt", file.content.upper()))
        return file.name

    (tmp_path / "笔记.txt").write_bytes(b"quiet")
    outcome = local(shout).call(files={"note": tmp_path / "笔记.txt"})
    assert (outcome.data, outcome.files) == ("笔记.txt", {"loud.txt": b"QUIET"})
    assert outcome.card.artifacts[0].media_type == "text/plain"


def test_the_files_of_a_refused_result_are_not_handed_over():
    async def draw(ctx: Context) -> Number:
        await ctx.save("draft.txt", b"bad")
        return Number(n=1)

    worker = local(draw, validator=lambda output: False, fallback=lambda: Number(n=0))
    outcome = worker.call()
    assert (outcome.status, outcome.files) == ("degraded", {})


def test_a_skill_may_ask_its_own_question():
    def confirm(ctx: Context) -> str:
        if not ctx.answers:
            raise Ask("Which shelf?", choices=["top", "bottom"])
        return ctx.answers[-1][1]

    assert local(confirm).call().card.question.choices == ["top", "bottom"]
    assert local(confirm).call(answers=["top"]).data == "top"


def test_the_summary_has_key_figures_and_nothing_sensitive():
    class Account(BaseModel):
        balance: Annotated[int, Mark("Balance", unit="EUR", key=True)] = 12
        iban: Annotated[str, Mark(sensitive=True, key=True)] = "DE00"
        branch: str = "north"

    def account() -> Account:
        return Account()

    assert local(account).call().card.summary == "Balance: 12 EUR"


def test_a_worker_chooses_among_its_skills_or_declines():
    worker = Worker("kitchen")

    @worker.skill(examples=["boil some water", "put the kettle on"])
    def boil() -> str:
        return "boiled"

    @worker.skill(examples=["toast some bread"])
    def toast() -> str:
        return "toasted"

    assert LocalWorker(worker).call(goal="toast two slices of bread").data == "toasted"
    assert LocalWorker(worker).call(goal="renew my passport").status == "declined"
    assert "did you mean 'toast'" in LocalWorker(worker).call("tost").card.error.message


def test_a_badly_declared_skill_is_refused_where_it_is_declared():
    def untyped(given: Number): ...
    def loose(n: int) -> Number: ...
    def fine(given: Number) -> Number: ...

    for function, options, message in [
        (untyped, {}, "annotate what it returns"),
        (loose, {}, "one Pydantic model"),
        (fine, {"timout": 1}, "unknown option 'timout'"),
        (fine, {"examples": "one"}, "list of requests"),
        (fine, {"names": {"m": []}}, "no input"),
        (fine, {"names": {"n": "abc"}}, "list of names"),
        (fine, {"timeout": -1}, "timeout"),
        (fine, {"retries": -1}, "retries"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            local(function, **options)
