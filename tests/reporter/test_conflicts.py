import pytest

from cardmesh import Period

from .samples import Survey, compose, merge, task


def second(survey=None, **fields):
    return task(survey or Survey(length=1400), "t2", "inspector", "inspect", **fields)


async def test_key_figures_that_disagree_are_shown_side_by_side():
    merged = await merge(task(Survey()), second(), conflicts_only=True)
    report = await compose(task(Survey()), second())

    [conflict] = merged.conflicts
    assert [(f.task_id, f.value_json) for f in conflict.facts] == [
        ("t1", "1284.5"),
        ("t2", "1400.0"),
    ]
    assert not merged.facts
    assert list(report.summary.conflicts) == [conflict]
    assert "| Length (Kestrel Bridge) | 1,400 m | inspector (t2) |" in report.text


@pytest.mark.parametrize(
    "other",
    [
        second(Survey(length=1285)),
        second(Survey(length=1280)),
        second(Survey(traffic=1)),
        second(Survey(length=1400, name="Heron Bridge")),
        second(Survey(length=1400, period=Period(start="2020-01-01", end="2020-01-02"))),
        second(inputs={"deck": "lower"}),
        task(Survey(length=1400), "t2", inputs={"deck": "upper", "lane": 2}),
    ],
    ids=["rounded", "to tens", "not key", "name", "period", "input", "a further filter"],
)
async def test_another_subject_or_a_rounding_is_no_conflict(other):
    assert not (await merge(task(Survey(), inputs={"deck": "upper"}), other)).conflicts


async def test_inputs_that_were_read_or_bound_tell_subjects_apart():
    tasks = [task(Survey(length=100 * n), f"t{n}") for n in range(1, 5)]
    assert (await merge(*tasks)).conflicts

    tasks[0].task.result.filled_json = '{"deck": "upper"}'
    tasks[1].task.result.filled_json = '{"deck": "lower"}'
    tasks[2].task.plan.input_from["site"] = "a"
    tasks[3].task.plan.input_from["site"] = "b"
    assert not (await merge(*tasks)).conflicts


async def test_a_conflicts_message_holds_no_sensitive_value():
    schema = {"properties": {"pay": {"x-cardmesh": {"key": True, "sensitive": True}}}}
    merged = await merge(task({"pay": 5100}, schema=schema), second({"pay": 7300}, schema=schema))

    [conflict] = merged.conflicts
    assert conflict.message == "The results disagree on pay: surveyor (t1); inspector (t2)."
