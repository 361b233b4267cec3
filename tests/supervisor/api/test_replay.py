from cardmesh import Fail, Worker
from cardmesh import v1 as pb
from cardmesh.testing import Reply, ScriptedModel
from tests.mesh import state, states, task
from tests.supervisor.workers import BOTH, Number, travel


async def test_a_replay_needs_no_model_or_worker_and_agrees_with_the_record(mesh):
    calls = []
    script = [Reply(tasks=[(key, {})]) for key in ("weather.forecast", "trains.departure")]
    with ScriptedModel(*script, "DONE") as model:
        models = {"router": model.settings}
        async with mesh.team(*travel(calls), strategy="loop", models=models) as client:
            run = await client.run("team", BOTH)
            replayed = await client.call(pb.ReplayRunRequest(request_id=run.request_id))
    assert (state(replayed.run), states(replayed.run)) == (state(run), states(run))
    assert (replayed.run.report, list(replayed.differences)) == (run.report, [])
    assert (len(calls), replayed.run.usage.model_calls) == (2, 0)


async def test_a_replay_can_rewrite_the_report_with_another_prompt_and_model(mesh):
    async with mesh.team(*travel([])) as client:
        run = await client.run("team", BOTH)
    with ScriptedModel(then="done") as model:
        async with mesh.team(absent=["gone"], models={"reporter": model.settings}) as client:
            request = pb.ReplayRunRequest(request_id=run.request_id, prompt="Write like a sailor.")
            replayed = await client.call(request)
            assert await client.get(run.request_id) == run
    assert "Write like a sailor." in model.requests[0]["messages"][0]["content"]
    assert replayed.run.usage.model_calls == len(model.requests)
    assert replayed.run.report.markdown.count("17") == 1


async def test_a_retry_whose_plan_was_edited_replays_as_it_ran(mesh):
    worker, broken = Worker("counter"), [True]

    @worker.skill()
    async def count() -> Number:
        if broken:
            raise Fail("broken")
        return Number(value=1)

    async with mesh.team(worker, approve_plan=True) as client:
        first = await client.run("team", "", plan=[task("a", "counter.count")])
        await client.resume(first.request_id, approve=True)
        broken.clear()
        second = (await client.call(pb.RetryRunRequest(request_id=first.request_id))).run
        second = await client.resume(second.request_id, plan=[task("b", "counter.count")])
        replayed = await client.call(pb.ReplayRunRequest(request_id=second.request_id))
    assert [each.inherited for each in second.decisions if each.tasks] == [True, False]
    assert (state(replayed.run), list(replayed.differences)) == ("succeeded", [])
