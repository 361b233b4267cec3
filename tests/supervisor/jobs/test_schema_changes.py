"""A worker is upgraded while a run waits."""

import pytest
from pydantic import create_model

from cardmesh import Worker
from tests.mesh import states, task

TAKES, GIVES = {"grams": int}, {"kcal": int}


def scale(takes, gives, result, calls):
    worker = Worker("scale", "Weighs food")
    portion = create_model("Portion", **takes)
    energy = create_model("Energy", **gives)

    @worker.skill(approval=True, retries=0)
    async def weigh(given: portion) -> energy:
        """Energy in one portion."""
        calls.append(given)
        return energy(**result)

    return worker


async def across_an_upgrade(mesh, *upgraded):
    async with mesh.team(scale(TAKES, GIVES, {}, []), max_revisions=0) as client:
        plan = [task("a", "scale.weigh", input={"grams": 200})]
        run = await client.run("team", "Weigh it", plan=plan, skip_report=True)
    async with mesh.team(scale(*upgraded)) as client:
        return await client.resume(run.request_id, approve=True)


@pytest.mark.parametrize("takes", [{"ounces": int}, {"grams": list[int]}])
async def test_a_changed_input_fails_the_task_with_the_cause(configured, takes):
    calls = []
    run = await across_an_upgrade(configured(), takes, GIVES, {"kcal": 1}, calls)
    error = run.tasks[0].result.error
    assert (states(run), error.code, calls) == ({"a": "failed"}, "INVALID_INPUT", [])
    assert "grams" in error.message


async def test_a_newly_required_input_fails_the_task_with_the_cause(configured):
    calls = []
    run = await across_an_upgrade(configured(), TAKES | {"food": str}, GIVES, {"kcal": 1}, calls)
    assert (states(run), calls) == ({"a": "failed"}, [])
    assert "it now needs 'food'" in run.tasks[0].result.error.message


@pytest.mark.parametrize(
    ("gives", "result"), [({"joules": int}, {"joules": 5}), ({"kcal": str}, {"kcal": "many"})]
)
async def test_a_changed_output_fails_the_task_with_the_cause(configured, gives, result):
    run = await across_an_upgrade(configured(), TAKES, gives, result, [])
    failed = run.tasks[0].result
    assert (states(run), failed.error.code) == ({"a": "failed"}, "INVALID_RESULT")
    assert "kcal" in failed.error.message
    assert not failed.data_json


async def test_added_optional_inputs_and_outputs_break_nothing(configured):
    takes, gives = TAKES | {"food": (str, "")}, GIVES | {"fat": int}
    run = await across_an_upgrade(configured(), takes, gives, {"kcal": 1, "fat": 2}, [])
    assert states(run) == {"a": "succeeded"}
