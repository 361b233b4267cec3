"""A workflow is checked against the workers' schemas before anything runs."""

import pytest

from cardmesh import Invalid
from cardmesh import v1 as pb
from cardmesh.config import TeamSettings
from cardmesh.plans import tasks_from
from cardmesh.services.supervisor.run.conditions import with_tasks_renamed
from cardmesh.services.supervisor.run.graph import Graph
from cardmesh.services.supervisor.run.roster import Roster
from cardmesh.services.supervisor.run.validation import checked_plan
from tests.mesh import task

from .shop import Shop

SCHEMA = {"type": "object", "properties": {"size": {"type": "integer"}, "name": {"type": "string"}}}
ROSTER = Roster("team", TeamSettings(input_schema=SCHEMA), [Shop().worker._describe()], {})
MAP = {"for_each": "find/orders"}


def check(**fields):
    graph = Graph("run", "tenant")
    graph.record(created=pb.RunCreated(today="2026-01-01"))
    plan = [task("find", "shop.orders"), task("all", "shop.double", **MAP)]
    return checked_plan(tasks_from([*plan, task("it", "shop.double", **fields)]), ROSTER, graph)[-1]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        (
            {"when": "tasks.find.orders.exists(o, o.nte == '')"},
            "no field 'nte'; did you mean 'note'",
        ),
        ({"when": "tasks.all.filter(r, r.n > 1)[0].m == 1"}, "no field 'm'"),
        ({"when": "tasks.all.n > 1"}, "when: "),
        ({"when": "tasks.fnd.least > 1"}, "'fnd', which is not in the plan"),
        ({"when": "input.sise > 1"}, "did you mean 'size'"),
        ({"when": "input.name > 1"}, "no matching overload"),
        ({"when": "input.name"}, "must be true or false"),
        ({"when": "item.n > 1"}, "undeclared reference to 'item"),
        ({"when": "result.n > 1"}, "undeclared reference to 'result"),
        ({"when": "tasks.it.n > 1"}, "cycle"),
        ({"when": "item.status == 'payed'", **MAP}, "status is never 'payed'; did you mean 'paid'"),
        ({"when": "tasks.find.least == '60'"}, r"\(double, string\)"),
        ({"when": "tasks.find.least / 2 > 1.0"}, r"\(double, int\)"),
        ({"input": {"n": "$item/n"}, **MAP}, "belongs under input_from"),
        ({"when": "1 >"}, "Syntax error"),
        ({"when": "{1: 2}[1] == 2"}, "cannot build a map"),
        ({"when": "true && " * 200 + "true"}, "the limit is 1,000"),
        ({"when": "item.m > 1", **MAP}, "no field 'm'"),
        ({"repeat": {"until": "result.m > 1", "max": 2}}, "repeat.until: there is no field 'm'"),
        ({"for_each": "find/order"}, "nothing at /order; did you mean 'orders'"),
        ({"for_each": "find/least"}, "takes a list"),
        ({"for_each": "$item"}, "points into a task's result"),
        ({"input_from": {"n": "$item/m"}, **MAP}, r"\$item has nothing at /m"),
        ({"input_from": {"n": "$item/note"}, **MAP}, "is a string, but 'n' takes an integer"),
        ({"input_from": {"n": "all"}}, "is an array"),
        ({"input_from": {"n": "$item"}}, "goes with for_each"),
        ({"input_from": {"n": "$previous/n"}}, "goes with repeat"),
        ({"input_from": {"n": "$input/sise"}}, "did you mean 'size'"),
        ({"input_from": {"n": "$inptu/size"}}, "not in the plan"),
        ({"skip_failed": True}, "goes with for_each"),
    ],
)
def test_a_mistake_is_named(fields, problem):
    with pytest.raises(Invalid, match=f"task it: .*{problem}"):
        check(**fields)


def test_a_condition_implies_the_tasks_that_it_reads_and_no_others():
    when = "tasks.all.all(r, r.n > 0.5) && input.name != 'tasks.find {' // tasks.gone"
    assert list(check(when=when).depends_on) == ["all"]
    assert list(check(when="item.note == null", **MAP).depends_on) == ["find"]
    assert with_tasks_renamed("tasks['a'].s == 'tasks.a'", {"a": "b"}) == "tasks.b.s == 'tasks.a'"
