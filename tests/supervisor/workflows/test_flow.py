"""Conditions, maps, repeats, fixed plans, and plans that skills return."""

import json

import pytest

from cardmesh import CardmeshError
from cardmesh import v1 as pb
from cardmesh.plans import plan_from, plan_of
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import state, states, task

from .shop import Shop, data, retry, teams


def find(n):
    return task("find", "shop.orders", input={"n": n})


def each(skill="double", **more):
    return task(
        "each", f"shop.{skill}", for_each="find/orders", input_from={"n": "$item/n"}, **more
    )


def one(task_id, n=1, skill="double", **more):
    return task(task_id, f"shop.{skill}", input={"n": n}, **more)


async def test_a_false_condition_skips_its_branch_and_leaves_no_gap(mesh):
    plan = [
        one("a-1", 2),
        one("big", when="tasks['a-1'].n > 4.5"),
        one("then", depends_on=["big"]),
        one("small", when="tasks['a-1'].n <= 4 && input.go == 'yes'"),
        one("join", after=["big", "small"], when="has(tasks.small) && !has(tasks.big)"),
    ]
    async with mesh.team(Shop().worker) as client:
        run = await client.run("team", "", plan=plan, input={"go": "yes"})
        nothing = await client.run("team", "", plan=[one("a", when="false")])
    assert (state(run), state(nothing)) == ("succeeded", "succeeded")
    assert [key for key, name in states(run).items() if name == "skipped"] == ["big", "then"]
    assert "big" not in run.report.markdown


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("input.missing == 1", "missing"),
        ("dyn(tasks.a.n)", "neither true nor false"),
        ("['aaaaaaaa']" + ".map(a, a+a+a+a+a+a+a+a)" * 14 + "[0] == ''", "memory"),
    ],
)
async def test_a_condition_that_cannot_be_evaluated_fails_only_its_task(mesh, condition, cause):
    plan = [one("a"), one("b", when=condition), one("c", after=["b"], when="tasks.a.n == 2")]
    async with mesh.team(Shop().worker, strategy="loop") as client:
        run = await client.run("team", "", plan=plan)
    assert states(run) == {"a": "succeeded", "b": "failed", "c": "succeeded"}
    assert (run.error.code, cause in run.error.message) == ("CONDITION_FAILED", True)


async def test_a_map_keeps_its_order_and_honours_max_parallel(mesh):
    shop = Shop()
    async with mesh.team(shop.worker, max_parallel=3, max_tasks=2) as client:
        run = await client.run("team", "", plan=[find(12), each()])
        assert await data(client, run, "each") == [{"n": 2 * n} for n in range(12)]
        replayed = await client.call(pb.ReplayRunRequest(request_id=run.request_id))
        empty = await client.run("team", "", plan=[find(0), each()])
        assert (state(empty), await data(client, empty, "each")) == ("succeeded", [])
    assert (state(run), shop.most, list(replayed.differences)) == ("succeeded", 3, [])
    assert [entry["task_id"] for entry in plan_from(plan_of(run))["plan"]] == ["find", "each"]


async def test_items_can_be_filtered_repeated_and_bound_by_their_type(mesh):
    grow = each(when="item.n > tasks.find.least", repeat={"until": "result.n >= item.n", "max": 2})
    ship = task("ship", "shop.ship", for_each="find/orders")
    async with mesh.team(Shop().worker) as client:
        run = await client.run("team", "", plan=[find(4), grow, ship])
        assert await data(client, run, "each") == [{"n": 4}, {"n": 6}]
        assert await data(client, run, "ship") == [{"n": n} for n in range(4)]
    assert {"each[2]@1", "each[3]@1"} < states(run).keys()


@pytest.mark.parametrize("skip_failed", [False, True])
async def test_failed_items_are_named_and_a_retry_runs_only_them(mesh, skip_failed):
    shop = Shop()
    shop.broken = {1, 3}
    plan = [find(5), each("ship", skip_failed=skip_failed), one("then", 9, depends_on=["each"])]
    async with teams(mesh, shop, team={"plan": plan}) as client:
        run = await client.run("team", "")
        assert states(run)["then"] == ("succeeded" if skip_failed else "skipped")
        assert "2 of 5 failed: each[1], each[3]. The first cause: 1 is broken" in run.error.message
        assert state(run) == "degraded"
        shop.broken = set()
        run = await retry(client, run)
        assert await data(client, run, "each") == [{"n": n} for n in range(5)]
    assert state(run) == "succeeded"
    assert sorted(n for name, n in shop.calls if name == "ship") == list(range(5))


async def test_a_retry_cannot_change_a_list_that_was_acted_on(mesh):
    shop = Shop()
    shop.broken = {2}
    plan = [task("each", "shop.ship", for_each="$input/ns", input_from={"n": "$item"})]
    async with teams(mesh, shop, team={"plan": plan}) as client:
        run = await client.run("team", "", input={"ns": [1, 2]})
        with pytest.raises(CardmeshError, match="can only correct the items that failed"):
            await retry(client, run, ns=[3, 1])
        assert state(await retry(client, run, ns=[1, 5])) == "succeeded"
    assert shop.calls == [("ship", 1), ("ship", 5)]


async def test_a_retry_works_out_again_what_rested_on_a_partial_result_or_says_so(mesh):
    shop = Shop()
    shop.broken = {1}
    onward = {"for_each": "each", "input_from": {"n": "$item/n"}}
    plan = [find(3), each(skip_failed=True), task("more", "shop.double", **onward)]
    plan += [task("ship", "shop.ship", **onward), one("few", 7, when="size(tasks.each) < 3")]
    async with teams(mesh, shop, team={"plan": plan}) as client:
        run = await client.run("team", "")
        shop.broken = set()
        run = await retry(client, await retry(client, run))
        assert await data(client, run, "more") == [{"n": 0}, {"n": 4}, {"n": 8}]
    assert (state(run), run.error.code, states(run)["few"]) == (
        "degraded",
        "STALE_RESULT",
        "skipped",
    )
    assert sorted(n for name, n in shop.calls if name == "ship") == [0, 4]


async def test_has_is_false_for_null_and_for_a_skipped_task(mesh):
    plan = [find(2), each(when="has(item.note)"), one("a", when="false")]
    plan.append(one("else", when="!has(tasks.a)"))
    output = {"output_schema": {"properties": {"ns": {"type": "array"}}, "required": ["ns"]}}
    team = {"plan": plan, "output_from": {"ns": "each/n"}, **output}
    async with teams(mesh, Shop(), team=team) as client:
        run = await client.run("team", "")
    assert (run.output_json, states(run)["else"]) == ('{"ns":[]}', "succeeded")


async def test_each_item_gets_its_own_approval(mesh):
    shop = Shop()
    async with mesh.team(shop.worker) as client:
        run = await client.run("team", "", plan=[find(2), each("refund", skip_failed=True)])
        waits = {json.loads(wait.input_json)["n"]: wait.wait_id for wait in run.waits}
        await client.resume(run.request_id, wait_id=waits[0], reject=True)
        run = await client.resume(run.request_id, wait_id=waits[1], approve=True, input={"n": 7})
    assert (state(run), shop.calls) == ("degraded", [("refund", 7)])


async def test_a_map_past_the_limit_starts_nothing(mesh):
    shop = Shop()
    async with mesh.team(shop.worker, max_items=3) as client:
        run = await client.run("team", "", plan=[find(4), each()])
    assert (run.error.code, "max_items is 3" in run.error.message) == ("LIMIT_EXCEEDED", True)
    assert shop.calls == []


@pytest.mark.parametrize(
    ("repeat", "ending", "last"),
    [
        ({"until": "result.n > 5", "max": 9}, "succeeded", 8),
        ({"until": "result.n > 500", "max": 2}, "degraded", 4),
        ({"max": 4}, "succeeded", 16),
    ],
)
async def test_a_repeat_feeds_each_round_the_last_ones_result(mesh, repeat, ending, last):
    plan = [one("grow", input_from={"n": "$previous/n"}, repeat=repeat)]
    async with mesh.team(Shop().worker) as client:
        run = await client.run("team", "", plan=plan)
        assert (state(run), await data(client, run, "grow")) == (ending, {"n": last})


async def test_a_retry_goes_on_from_the_round_that_failed(mesh):
    shop = Shop()
    shop.broken = {4}
    plan = [one("grow", input_from={"n": "$previous/n"}, repeat={"max": 4})]
    async with teams(mesh, shop, team={"plan": plan}) as client:
        run = await client.run("team", "")
        shop.broken = set()
        assert state(await retry(client, run)) == "succeeded"
    assert [n for _, n in shop.calls] == [1, 2, 4, 8]


async def test_a_fixed_plan_takes_typed_input_and_calls_no_planner(mesh):
    schema = {"properties": {"size": {"type": "integer"}, "go": {"default": True}}}
    plan = [task("a", "shop.double", input_from={"n": "$input/size"}, when="input.go")]
    with ScriptedModel() as model:
        team = {"plan": plan, "input_schema": schema | {"required": ["size"]}}
        team |= {"models": {"planner": model.settings}, "output_from": {"out": "a/n"}}
        team["output_schema"] = {"properties": {"out": {"type": "integer"}}}
        async with teams(mesh, Shop(), team=team) as client:
            run = await client.run("team", "", input={"size": "3"})
            preview = await client.call(pb.PreviewPlanRequest(team="team"))
            with pytest.raises(CardmeshError, match="'size' is a required"):
                await client.run("team", "")
    assert (run.output_json, len(preview.tasks)) == ('{"out":6}', 1)


async def test_a_models_condition_is_checked_and_sent_back_with_the_field(mesh):
    def planned(field):
        tasks = [
            {"id": "list", "skill": "shop.orders", "input": {"n": 3}},
            {"id": "all", "skill": "shop.double", "input": {}, "for_each": "list/orders"}
            | {"input_from": {"n": "$item/n"}, "when": f"item.{field} > tasks.list.least"},
        ]
        return Reply(tool_calls=[("plan", {"tasks": tasks})])

    with ScriptedModel(planned("m"), planned("n")) as model:
        async with mesh.team(Shop().worker, models={"planner": model.settings}) as client:
            run = await client.run("team", "Double the large orders")
            assert await data(client, run, "t2") == [{"n": 4}]
    assert "there is no field 'm'" in run.decisions[0].rejections[0]


async def test_a_skills_plan_is_checked_and_approved_like_any_other(mesh):
    shop = Shop()
    async with mesh.team(shop.worker) as client:
        run = await client.run("team", "", plan=[one("p", 1, "count_down")], approve_plan=True)
        approvals = 0
        while state(run) == "waiting":
            assert len([call for call in shop.calls if call[0] == "double"]) == max(
                0, approvals - 1
            )
            run, approvals = await client.resume(run.request_id, approve=True), approvals + 1
    assert (state(run), approvals) == ("succeeded", 3)
    assert list(states(run)) == ["p", "d1", "p1", "d0"]
    assert "unknown skill 'dubble'" in shop.calls[-2][1]
    assert "task_id" not in run.report.markdown.lower().replace(" ", "_")
