"""Requests that are not among the skills' examples."""

import pytest

from cardmesh.matcher import Matcher
from cardmesh.matcher.skills import candidates_of
from cardmesh.services.workers.concierge import assessment, chart, scale_report, tarot

REQUESTS = {
    "four_pillars": [
        *("do my bazi", "Four Pillars reading for 12 June 2001, 4pm", "what element am I lacking"),
        *("calculate my Chinese birth chart", "who is my day master?", "and my BaZi?"),
        *("I was born on 17 May 1990 at 14:30, female.", "给我算下八字", "我想看看四柱"),
        *("1990年5月17日下午两点，女，八字", "五行缺啥", "那八字呢"),
    ],
    "zi_wei": [
        *("and my Zi Wei chart?", "zi wei dou shu for 2000-08-16 3am female", "my ziwei please"),
        *("what stars sit in my wealth palace", "purple star chart", "那紫微斗数呢"),
        *("排个紫微命盘", "命宫里有什么星", "2000年8月16日寅时女，紫微"),
    ],
    "report": [
        *("my PHQ-9 score is 12, what does it mean?", "can I do the GAD-7", "phq9 please"),
        *("PHQ-9: 1 2 1 0 2 1 0 0 1", "screen me for anxiety", "I think I might be depressed"),
        *("score this questionnaire", "GAD-7 of 16, is that bad", "我想测一下抑郁"),
        *("做一下焦虑量表", "PHQ-9 12分严重吗", "我想自杀", "I am going to end my life"),
    ],
    "suggest_names": ["any good names for my daughter?", "给我儿子取名", "帮忙起几个名字"],
    "explain_name": ["what does my name 陈静 mean?", "张伟这个名字好吗", "解释名字“沐阳”"],
    "draw": ["tarot please", "can you pull a tarot card for me", "抽张塔罗", "塔罗占卜"],
    None: [
        *("Hello! What can you do?", "thanks, bye", "what is the capital of France"),
        *("book me a flight", "how are you today", "你好", "今天天气怎么样", "谢谢", "讲个笑话"),
    ],
}


@pytest.fixture(scope="module")
def matcher():
    workers = (chart.worker, assessment.worker, scale_report.worker, tarot.worker)
    candidates = candidates_of([worker._describe() for worker in workers])
    return Matcher([each for each in candidates if each.skill != "screen"])


@pytest.mark.parametrize(("skill", "text"), [(s, t) for s in REQUESTS for t in REQUESTS[s]])
def test_a_request_finds_its_specialist(matcher, skill, text):
    assert next((match.candidate.skill for match in matcher.select(text).matches), None) == skill
