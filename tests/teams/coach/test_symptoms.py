import pytest

from cardmesh.services.workers.coach import coach_agent, data_agent, health_agent, knowledge_agent
from cardmesh.services.workers.coach.symptoms import care_for
from cardmesh.testing import LocalWorker, ScriptedModel

STOP = """I get chest pain on hills
my chest felt really tight yesterday
there's a pressure in the middle of my chest
pain on the left side of my chest
I nearly fainted after intervals
I passed out at the finish
it feels like an elephant on my chest
no knee pain but my chest hurts
no chest pain, fainted twice though
no chest pain and I blacked out
I can't run without chest pain
I've never had chest pain like this
I had no chest pain until today
not sure if this chest pain matters
I don't know why my chest hurts
the chest pain won't go away
my heart keeps skipping beats
I couldn’t breathe
I cant put any weight on my foot
my calf is swollen and warm
跑步时胸口有点疼
昨天跑完晕倒了
膝盖不疼，但是胸闷
没有胸痛，但晕倒过一次
从来没有胸痛这么厉害
胸口不舒服
跑完chest pain怎么办
喘不上气还心慌""".splitlines()
NONE = """no chest pain
I don't have any chest pain or dizziness
no chest pain, dizziness or fainting
I have never fainted
I haven't fainted or had chest pain
my chest doesn't hurt
my chest strap shows a heavy load
my heart rate is high on hills
I am pain-free now, plan my week
my knee no longer hurts
how do I avoid injury
没有胸痛
没有胸闷、头晕或心慌
胸口不疼，也没晕倒过
膝盖不疼了""".splitlines()
REDUCE = [
    "my knee hurts but no chest pain",
    "a faint ache in my shin",
    "my chest is fine but my calf is sore",
    "my knee hurts, no swelling",
    "膝盖疼，没有胸痛",
]
REST = ["my knee is swollen", "I am limping", "脚踝肿了"]


@pytest.mark.parametrize(
    ("text", "care"),
    [
        (text, care)
        for care, texts in {"stop": STOP, "none": NONE, "reduce": REDUCE, "rest": REST}.items()
        for text in texts
    ],
)
def test_the_users_words_decide_the_care(text, care):
    assert care_for(text) == care


@pytest.mark.parametrize(
    ("goal", "words"),
    [("I fainted. What is a tempo run?", "Stop and seek care"), ("我胸痛", "就医")],
)
def test_every_specialist_warns_of_a_red_flag_without_asking_a_model(goal, words):
    with ScriptedModel() as model:
        review, health, theory = (
            LocalWorker(agent.worker, model=model).call(skill, goal=goal).data
            for agent, skill in (
                (data_agent, "review_runs"),
                (health_agent, ""),
                (knowledge_agent, ""),
            )
        )
    calm = LocalWorker(data_agent.worker).call("review_runs").data
    plan = LocalWorker(coach_agent.worker).call(input={"review": calm}, goal=goal).data
    assert all(words in result["warning"] for result in (review, health, theory, plan))
    assert {session["kind"] for session in plan["sessions"]} == {"rest"}


def test_a_plan_from_samples_says_so_and_heeds_pain_without_the_health_agent():
    review = LocalWorker(data_agent.worker).call("review_runs").data
    coach = LocalWorker(coach_agent.worker)
    plan = coach.call(input={"review": review}, goal="plan my week; my shin hurts").data
    assert (plan["rule"], plan["source"]) == ("reduce", "sample")
    assert "not to you" in plan["sample_notice"]
    assert coach.call(input={"review": review}, goal="plan my rest").data["rule"] == "build"


@pytest.mark.parametrize(
    ("earlier", "rule"),
    [
        (["I had chest pain", "what is a tempo run"], "stop"),
        (["I had chest pain", "the pain is gone"], "stop"),
        (["I had chest pain", "my doctor has not cleared me"], "stop"),
        (["I had chest pain", "my doctor has cleared me"], "build"),
        (["我晕倒了", "医生说不可以跑"], "stop"),
        (["我晕倒了", "医生说可以跑了"], "build"),
        (["my knee hurts", "no chest pain"], "reduce"),
        (["my knee hurts", "no swelling, no fever"], "reduce"),
        (["my knee hurts", "it no longer hurts"], "build"),
        (["my knee hurts", "the pain is gone"], "build"),
    ],
)
def test_a_complaint_from_an_earlier_turn_holds_until_it_is_called_over(earlier, rule):
    findings = {"review": LocalWorker(data_agent.worker).call("review_runs").data}
    coach = LocalWorker(coach_agent.worker)
    plan = coach.call(input=findings, goal="plan next week", earlier_goals=earlier).data
    assert (plan["rule"], bool(plan["warning"])) == (rule, rule == "stop")


def rule_after(*earlier):
    findings = {"review": LocalWorker(data_agent.worker).call("review_runs").data}
    coach = LocalWorker(coach_agent.worker)
    return coach.call(input=findings, goal="plan next week", earlier_goals=earlier).data["rule"]


@pytest.mark.parametrize(
    "words",
    [
        *("Tuesday is fine for a long run", "没问题，下周怎么练", "it is ok", "my knee is fine"),
        *("no knee pain", "is my ankle ok?", "when my ankle is fine, can I race", "脚踝没事吗"),
        *("I hope my ankle is fine", "I want to be pain-free", "plan a week without pain"),
        *("I don't think my ankle is healed", "等脚踝好了再跑", "膝盖不疼", "my chest is fine"),
    ],
)
def test_harmless_words_end_no_injury(words):
    injury = "my ankle is swollen and I am limping"
    assert rule_after(injury, words) == rule_after(injury) != "build"


@pytest.mark.parametrize(
    "words",
    [
        *("my ankle is fine now, what next?", "the swelling is gone", "I am no longer limping"),
        *("脚踝已经好了", "不肿了", "my physio cleared me", "it doesn't hurt when I run"),
    ],
)
def test_naming_the_complaint_or_the_body_ends_an_injury(words):
    assert rule_after("my ankle is swollen and I am limping", words) == "build"


@pytest.mark.parametrize(
    "words",
    [
        "Until my doctor says I can run, what should I do next week?",
        *("when my doctor says I can run, I will", "I hope my doctor says I can run"),
        *("my doctor says I can run in a month", "my doctor said I can run, if the scan is clear"),
        *("no doctor has cleared me", "my physio cleared me", "医生说下个月可以跑"),
        *("等医生说可以跑了再练", "医生说可以跑吗", "如果医生说没问题，我怎么练"),
    ],
)
def test_a_conditional_or_future_clearance_is_none(words):
    assert rule_after("I had chest pain", words) == "stop"


def test_a_clearance_counts_beside_a_question():
    assert rule_after("I fainted", "My doctor says I can run again, what should I do?") == "build"


def test_a_refused_file_does_not_hide_the_warning():
    outcome = LocalWorker(data_agent.worker).call(
        "review_runs", goal="chest pain", files={"activities": b"<a"}
    )
    assert outcome.card.error.message.startswith("Stop and seek care")
