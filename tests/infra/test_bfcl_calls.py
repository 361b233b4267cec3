"""With BFCL's answer key as the model, its calls reach the skills and none is changed."""

import json

import pytest
from jsonschema import Draft202012Validator

from benchmarks.calls.cases import read_cases
from cardmesh.testing import Reply, ScriptedModel


def is_sound(case):
    """A few keys break the schemas of their own functions."""
    schemas = {each["name"]: each["parameters"] for each in case.functions}
    return all(
        Draft202012Validator(schemas[name] | {"additionalProperties": False}).is_valid(values)
        for name, values in case.right_calls()
    )


def spelt(calls):
    return sorted(json.dumps(call, sort_keys=True) for call in calls)


@pytest.mark.timeout(900)
async def test_the_keys_calls_reach_the_skills_exactly(mesh, shared_data):
    cases, strategies = read_cases(shared_data), ("plan", "router", "handoff", "loop")
    missed, changed, script = [], [], []

    def decide(_):
        return script.pop() if script else Reply(tasks=[])

    with ScriptedModel(then=decide) as model:
        for number, case in enumerate(cases):
            calls, right = [], case.right_calls()
            script[:] = [Reply(tasks=[(f"tools.{name}", values) for name, values in right])]
            own = model.settings | {"calls_tools": number % 3 > 0}
            settings = {"models": {"planner": own, "router": own}, "skip_report": True}
            strategy = strategies[number // 4 % 4]
            async with mesh.team(case.worker(calls), strategy=strategy, **settings) as client:
                await client.run("team", case.text)
            if is_sound(case):
                missed += [case.id] * (spelt(calls) != spelt(right))
                changed += [case.id] * (not set(spelt(calls)) <= set(spelt(right)))
    sound = sum(map(is_sound, cases))
    print(f"{sound - len(missed)} of {sound} sound cases, of {len(cases)}")
    assert sound > 0.9 * len(cases)
    assert (missed, changed) == ([], [])
