"""curl alone starts a run and follows it."""

import asyncio
import json

from tests.gateway.serving import desk, gateway_for
from tests.mesh import task


def curl(*arguments):
    options = ["--silent", "--fail", "--no-buffer", "--noproxy", "*"]
    return asyncio.create_subprocess_exec("curl", *options, *arguments, stdout=-1)


async def events(process):
    """Each whole event with an id, as that id and its data."""
    fields = {}
    async for line in process.stdout:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        fields[name] = value
        if line == b"\n":
            if "id" in fields:
                yield int(fields["id"]), json.loads(fields["data"])
            fields = {}


async def test_curl_follows_a_run_across_a_dropped_connection(mesh):
    worker = desk()
    plan = [task("a", "desk.hold", input={"count": 4217})]
    request = {"request_id": "by-curl", "team": "team", "goal": "keep it", "plan": plan}
    with gateway_for(mesh) as gateway:
        async with mesh.team(worker):
            json_body = ["-H", "Content-Type: application/json", "-d", json.dumps(request)]
            reply, _ = await (await curl(f"{gateway.url}/v1/runs", *json_body)).communicate()
            assert json.loads(reply)["run"]["state"] == "RUN_STATE_RUNNING"

            seen, url = [], f"{gateway.url}/v1/runs/by-curl/events"
            first = await curl(url)
            async for number, event in events(first):
                seen.append((number, event))
                if event.get("task_changed", {}).get("state") == "TASK_STATE_RUNNING":
                    gateway.kill()
            assert await first.wait() != 0

            worker.release.set()
            await asyncio.to_thread(gateway.start().wait_until_ready)
            second = await curl(url, "-H", f"Last-Event-ID: {seen[-1][0]}")
            seen += [each async for each in events(second)]
            assert await second.wait() == 0

    assert [number for number, _ in seen] == list(range(1, len(seen) + 1))
    assert seen[-1][1]["finished"]["state"] == "RUN_STATE_SUCCEEDED"
    sections = [event["section_written"] for _, event in seen if "section_written" in event]
    assert "4,217" in "".join(section["content"]["markdown"] for section in sections)
