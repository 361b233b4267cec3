"""A worker with a model: the agent words the answer, and cannot change what is on record."""

import subprocess
import sys

import pytest

from cardmesh.services.workers.variety import dus_examiner
from cardmesh.testing import LocalWorker, Reply, ScriptedModel
from tests.mesh import clean_environment

GIVEN = {"variety": "秦油2027"}
LOOK_UP = Reply(tool_calls=[("examine", GIVEN)])
RECORD = LocalWorker(dus_examiner.worker).call("examine", GIVEN, goal="Did it pass?").data


def opinion(answer="It failed on uniformity.", **more):
    return Reply(tool_calls=[("Opinion", {**GIVEN, "overall": "failed", "answer": answer, **more})])


def examine(*script, then=None, goal="Did 秦油2027 pass?"):
    with ScriptedModel(*script, then=then) as model:
        local = LocalWorker(dus_examiner.worker, model=model)
        return local.call("examine", GIVEN, goal=goal), model.requests


@pytest.mark.parametrize(
    "answer",
    [
        "No. 秦油2027 passed distinctness and stability, but failed uniformity (CV 11.6%)."
        " All three tests must pass, so purify the parent lines and test for two more seasons.",
        "没有通过。秦油2027的特异性和稳定性合格，但一致性未通过，变异系数为11.6%。建议提纯后重新测试。",
        "It failed: its CV is 11.6%, where that of 秦油2026 is 2.8%.",
    ],
)
def test_a_faithful_answer_stands_beside_the_tools_result(answer):
    outcome, _ = examine(LOOK_UP, opinion(answer))
    assert (outcome.status, outcome.data) == ("succeeded", RECORD | {"answer": answer})


def test_the_users_wrong_figure_may_be_quoted():
    answer = "You have a variation of 6.11%, but it is 11.6%."
    outcome, _ = examine(LOOK_UP, opinion(answer), goal="My slide has a variation of 6.11%.")
    assert outcome.data["answer"] == answer


@pytest.mark.parametrize(
    ("answer", "own"),
    [
        ("It failed. A new test takes about 24 months.", ["24 months"]),
        ("It failed. Space the new plants 11.6 cm apart.", ["11.6 cm"]),
        ("Reprovou. Um novo ensaio leva cerca de 7,7 meses.", ["7,7"]),
    ],
)
def test_a_figure_that_the_record_lacks_stands_once_the_agent_owns_it(answer, own):
    outcome, requests = examine(LOOK_UP, opinion(answer), opinion(answer, own_figures=own))
    assert "was refused" in requests[-1]["messages"][-1]["content"]
    assert (outcome.status, outcome.data["answer"]) == ("succeeded", answer)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (opinion("All is well.", overall="passed"), "overall is 'failed'"),
        (opinion("Its CV is 2.8%."), "2.8%"),
        (opinion("Its CV is 2.8%, so wait 24 months.", own_figures=["24"]), "2.8%"),
        (opinion("Its variation percent is 2.8.", own_figures=["2.8"]), "11.6"),
        (opinion("It passed uniformity."), "passed"),
        (opinion(variety="秦油2026"), "variety is '秦油2027'"),
        (opinion(variety="Aurora"), "distinctness"),
        (RECORD | {"uniformity": "passed"}, "uniformity is 'failed'"),
    ],
)
def test_what_the_record_does_not_bear_out_is_sent_back(wrong, cause):
    outcome, requests = examine(LOOK_UP, wrong, opinion())
    assert cause in requests[-1]["messages"][-1]["content"]
    assert outcome.data == RECORD | {"answer": "It failed on uniformity."}


@pytest.mark.parametrize(
    "always",
    ["It passed!", LOOK_UP, Reply("no tools here", status=400), Reply("no credit", status=402)],
    ids=["rambles", "loops", "takes no tools", "is unavailable"],
)
def test_a_model_that_is_of_no_use_leaves_the_record_alone(always):
    outcome, _ = examine(then=always)
    assert (outcome.status, outcome.data) == ("degraded", RECORD)


def test_any_verdict_but_a_pass_is_also_given_in_codes_words():
    outcome, _ = examine(LOOK_UP, opinion("Good news: nothing stands in your way."))
    assert "秦油2027 does not meet" in outcome.data["notice"]
    assert LocalWorker(dus_examiner.worker).call(goal="秦油2026").data["notice"] is None


def test_with_no_model_langchain_is_never_imported():
    program = (
        "import sys; from cardmesh.testing import LocalWorker;"
        "from cardmesh.services.workers.variety.dus_examiner import worker;"
        "assert LocalWorker(worker).call(goal='秦油2026').status == 'succeeded';"
        "assert not {'langchain', 'langgraph'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, env=clean_environment())
