import pytest

from cardmesh.matcher import Matcher
from cardmesh.matcher.skills import candidates_of
from cardmesh.services.workers.coach import coach_agent, data_agent, health_agent, knowledge_agent

AGENTS = (coach_agent, data_agent, health_agent, knowledge_agent)
MATCHER = Matcher([c for c in candidates_of([a.worker._describe() for a in AGENTS]) if c.examples])
REQUESTS = {
    "data": [
        "how much did I run in November?",
        "what's my pace been like this month",
        "has my VO2max gone up",
        "here is my Garmin file",
        "total km over the past 90 days",
        "show me my running stats",
        "上周我跑了几公里",
        "最近三个月配速怎么样",
        "导入这些跑步记录",
        "我的摄氧量提高了吗",
    ],
    "health": [
        "the outside of my left knee aches after 5k",
        "sore achilles, what can I do",
        "I rolled my ankle on a trail",
        "I blacked out at the finish line",
        "my chest feels tight when I run",
        "exercises for ITBS",
        "my elbow hurts",
        "my knee hurts, no chest pain",
        "I lost consciousness briefly",
        "脚底早上很痛",
        "跑完步胸口发闷",
        "右膝外侧跑步时会疼",
    ],
    "knowledge": [
        "what's the point of threshold training",
        "how should I taper for a half marathon",
        "is a higher cadence better",
        "explain zone 2 training",
        "should I stretch before running",
        "what are strides",
        "乳酸阈值是什么",
        "间歇训练有什么用",
        "什么是最大摄氧量",
    ],
    "coach": [
        "what should my training look like next week",
        "can you write me a schedule for the coming week",
        "I need a running plan",
        "下周怎么跑",
        "帮我做个训练计划",
    ],
    "data knowledge": ["what is VO2max"],
    "coach health": ["my calf is sore, plan next week for me", "I fainted today. Plan my week"],
    "coach data health": ["我膝盖外侧疼，看看我最近30天的数据，告诉我下周怎么练"],
    "": [
        "what is the capital of France",
        "write a poem about cats",
        "book a flight to Paris",
        "how do I reset my password",
        "今天天气怎么样",
        "推荐一部电影",
    ],
}


def chosen(selection):
    return " ".join(sorted({m.candidate.worker.removesuffix("_agent") for m in selection.matches}))


@pytest.mark.parametrize(
    ("text", "agents"), [(text, agents) for agents, texts in REQUESTS.items() for text in texts]
)
def test_requests_reach_their_specialists_with_no_model(text, agents):
    assert chosen(MATCHER.select(text)) == agents


def test_no_model_can_leave_a_specialist_out_of_the_demo():
    goal = "my outer knee hurts; look at my last 30 days and tell me how to train next week"
    selection = MATCHER.select(goal)
    assert (chosen(selection), selection.confident) == ("coach data health", True)
