import json

import pytest
from pydantic import ValidationError

from cardmesh.config.settings import SupervisorSettings, WebhookSettings
from tests.desk import Desk, start
from tests.mesh import state, until
from tests.receiver import SECRET, Receiver


async def test_waiting_and_finished_runs_are_announced_without_their_data(configured):
    with Receiver() as ours, Receiver(tenants=["other"]) as theirs:
        mesh = configured(webhooks=[theirs.settings, ours.settings])
        async with mesh.team(Desk().worker) as client:
            run = await start(client, "told", "quick", text="private", approve_plan=True)
            await until(lambda: ours.accepted)
            assert ours.accepted[0]["type"] == "run.waiting"
            assert ours.accepted[0]["data"]["wait_ids"] == [run.waits[0].wait_id]
            await client.resume("told", approve=True)
            await until(lambda: len(ours.accepted) == 2)
    assert ours.states_of("told") == ["waiting", "succeeded"]
    assert "private" not in json.dumps(ours.accepted)
    assert "Handle it" not in json.dumps(ours.accepted)
    assert not theirs.tried


async def test_a_stuck_endpoint_delays_no_run_and_no_other_endpoint(configured):
    with Receiver() as stuck, Receiver() as sound:
        stuck.answering.clear()
        mesh = configured(webhooks=[stuck.settings, sound.settings])
        async with mesh.team(Desk().worker) as client:
            await start(client, "stuck-1", "quick", wait=True)
            await until(lambda: stuck.tried)
            assert state(await start(client, "stuck-2", "quick", wait=True)) == "succeeded"
            await until(lambda: sound.states_of("stuck-2"))
            # Had the other waited for the stuck message to time out, this would be logged.
            assert "TimeoutError" not in mesh.supervisor.log.read_text()
            assert not stuck.accepted


async def test_a_refused_message_is_sent_again_after_a_crash(own_mesh):
    with Receiver() as receiver:
        receiver.status, mesh = 503, own_mesh
        mesh.settings["supervisor"] = {"webhooks": [receiver.settings]}
        async with mesh.team(Desk().worker) as client:
            await start(client, "again", "quick", wait=True)
            await until(lambda: receiver.tried)
            mesh.supervisor.kill()
            receiver.status = 200
            await mesh.supervisor.crash_and_restart()
            await until(lambda: receiver.states_of("again"))
    assert len(receiver.tried) > len(set(receiver.tried)) == 1


@pytest.mark.parametrize("secret", ["", "password", "whsec_not base64!", "whsec_密钥"])
def test_a_weak_or_malformed_secret_is_refused(secret):
    with pytest.raises(ValidationError, match="openssl rand"):
        WebhookSettings(url="http://127.0.0.1/", secret=secret)


@pytest.mark.parametrize(
    ("urls", "complaint"),
    [(["ops.example.com/hook"], "https://HOST/PATH"), (["http://127.0.0.1/"] * 2, "same `url`")],
)
def test_a_url_that_is_malformed_or_given_twice_is_refused(urls, complaint):
    with pytest.raises(ValidationError, match=complaint):
        SupervisorSettings(webhooks=[{"url": url, "secret": SECRET} for url in urls])
