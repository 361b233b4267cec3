import pytest

from cardmesh import v1 as pb
from cardmesh.cli.evaluation.cases import BadCases, Case, read_cases
from cardmesh.cli.evaluation.trials import check_names, try_case

LINES = '{"request": "查询销量", "workers": ["a"]}\n\n{"text": "hi", "worker": null}\n'
YAML = "cases:\n- request: 查询销量\n  workers: a\n- request: hi\n  workers: []\n"
TEAM = pb.Team(name="team", workers=[pb.WorkerInfo(name="a", skills=[pb.SkillInfo(name="fetch")])])


class Previewing:
    """A client whose supervisor plans a.fetch, and then b.total."""

    def call(self, request):
        tasks = [
            pb.PlannedTask(task_id="t1", assignee="a", skill="fetch"),
            pb.PlannedTask(task_id="t2", assignee="b", skill="total", depends_on=["t1"]),
        ]
        usage = pb.Usage(model_calls=1)
        return pb.PreviewPlanResponse(decision=pb.Decision(tasks=tasks, usage=usage))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(("name", "text"), [("a.jsonl", LINES), ("a.txt", LINES), ("a.yml", YAML)])
def test_cases_read_the_same_however_they_were_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    cases = read_cases(tmp_path / name)
    assert [(c.goal, c.workers, c.skills) for c in cases] == [
        ("查询销量", ["a"], None),
        ("hi", [], None),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yml", f"```yaml\n{YAML}```\n"),
        ("a.jsonl", f"// Pasted\n{LINES}# The end\n"),
        ("a.json", '[{"request": "查询销量", "workers": "a"}, {"request": "hi", "workers": []},]'),
    ],
)
def test_fences_comments_and_trailing_commas_are_passed_over(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert [case.workers for case in read_cases(tmp_path / name)] == [["a"], []]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"request": "hi", "facts": {"a/n": NaN}}]', "NaN is not a number"),
        ('[\n{"request": "hi" "workers": []}]', "line 2 is not JSON"),
    ],
)
def test_a_mistake_in_a_json_file_is_one_of_json(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(BadCases, match=cause):
        read_cases(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINES + '{"request": ', "line 4 is not JSON"),
        ("- {request: hi, wokers: [a]}", "case 1: 'wokers' is not a key; did you mean 'workers'"),
        ("- {request: hi}", "expects nothing"),
        ("- {request: hi, workers: [], files: {table: gone.csv}}", "no file or folder"),
        ("- {request: hi, skills: [fetc]}", "no skill 'fetc'; did you mean 'fetch'"),
        ("", "has no cases"),
        ("- {request: hi, workers: [], today: 25/03/2026}", "not a date; write it like 2026-03-31"),
        ("- {request: hi, workers: [], input: {n: .nan}}", "input: NaN is not a number"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, cause):
    (tmp_path / "cases").write_text(text, encoding="utf-8")
    with pytest.raises(BadCases, match=cause):
        check_names(read_cases(tmp_path / "cases"), TEAM)


@pytest.mark.parametrize(
    ("strategy", "expected", "problems"),
    [
        ("plan", {"workers": ["b", "a"], "edges": [["a", "total"]]}, []),
        ("plan", {"workers": []}, ["unexpected a, b"]),
        (
            "plan",
            {"edges": [["b", "a"]]},
            ["missing edge b -> a", "unexpected edge a.fetch -> b.total"],
        ),
        ("plan", {"workers": ["a", "b", "c"]}, ["missing c"]),
        ("loop", {"workers": ["a", "b", "c"]}, []),
    ],
)
def test_a_preview_is_judged_on_what_it_can_show(strategy, expected, problems):
    case = Case(id="1", request="total it", **expected)
    trial = try_case(Previewing(), pb.Team(strategy=strategy), case, run=False)
    assert (trial.problems, trial.usage.model_calls) == (problems, 1)
