"""Which workers a request reaches when there is no model. None of these is a skill's example."""

import pytest

from cardmesh.matcher import Matcher
from cardmesh.matcher.skills import candidates_of
from cardmesh.services.workers.variety import checklist_clerk, dus_examiner, field_investigator

WORKERS = [field_investigator.worker, dus_examiner.worker, checklist_clerk.worker]
MATCHER = Matcher(candidates_of([worker._describe() for worker in WORKERS]))

REQUESTS = {
    "profile examine checklist": [
        "Draft the application dossier for the rapeseed variety 秦油2026",
        "Can you prepare a dossier for Aurora?",
        "We'd like to get 汉油518 registered. Put the application together.",
        "I need the full application for Northstar 7",
        "write the registration materials for 秦油2027",
        "Prepare variety approval documents for 秦油2026",
        "Give me traits, DUS results and required documents for Aurora",
        "请为油菜新品种秦油2026生成品种审定申报材料",
        "帮我准备秦油2026的申报材料",
        "秦油2026要申请登记，帮忙写一下",
        "给中双11号做一套报审材料",
        "我想申报汉油518",
        "秦油2026 审定材料",
        "写一份郑麦379的品种申请书",
        "整理秦油2026的特征特性、DUS结论和材料清单",
    ],
    "profile": [
        "Tell me about 秦油2026",
        "tell me about Aurora",
        "What is 秦油2026?",
        "How tall is 汉油518?",
        "Which parents does Northstar 7 come from?",
        "Is 秦油2027 resistant to disease?",
        "Describe the traits of Aurora",
        "Only the characteristics of 秦油2026, please",
        "秦油2026",
        "中双11号",
        "汉油518",
        "Aurora",
        "Northstar 7?",
        "介绍下汉油518",
        "秦油2026的亲本是什么",
        "秦油2026有多高",
        "汉油518抗病吗",
        "秦油2027生育期多长",
        "说说秦油2026的情况",
    ],
    "examine": [
        "Did 秦油2027 pass DUS?",
        "Is Aurora distinct, uniform and stable?",
        "DUS status of Northstar 7",
        "Why did 秦油2027 fail?",
        "Just the DUS verdict for 秦油2026",
        "秦油2026的DUS过了没有",
        "汉油518稳定性合格吗",
        "只要秦油2027的DUS测试结果",
        "查一下秦油2026的一致性",
        "秦油2026三性测试通过没",
    ],
    "checklist": [
        "What do I need to submit for 秦油2026?",
        "Which attachments go with the Aurora application?",
        "When should 汉油518 be sown?",
        "How do I grow 秦油2026?",
        "document checklist for Northstar 7",
        "秦油2026申报要交什么材料",
        "汉油518怎么施肥",
        "秦油2026的栽培要点",
        "秦油2026几月份播种",
        "给我秦油2027的附件清单",
    ],
    "list_varieties": ["List my varieties", "what varieties do you have", "有哪些品种"],
    "profile examine": [
        "Give me the traits and the DUS verdict of 秦油2026",
        "Who are Aurora's parents, and did it pass DUS?",
        "秦油2026的特征特性和DUS结论",
        "Draft the dossier for 秦油2026 without the checklist",
    ],
    "examine checklist": [
        "Did 秦油2027 pass DUS, and which documents must I submit?",
        "汉油518的DUS通过了吗？还需要哪些材料？",
    ],
    "profile checklist": ["介绍一下秦油2026，再说说怎么种"],
    "": [
        "What's the weather in Paris tomorrow?",
        "Book me a flight to Xi'an",
        "write a poem about the sea",
        "how do I reset my password",
        "今天股市怎么样",
        "帮我订一张火车票",
        "讲个笑话",
        "Hello",
        "Thanks",
    ],
}


@pytest.mark.parametrize(
    ("text", "skills"), [(text, skills) for skills, texts in REQUESTS.items() for text in texts]
)
def test_a_request_reaches_the_parts_that_it_asks_for(text, skills):
    chosen = {match.candidate.skill for match in MATCHER.select(text).matches}
    assert chosen == set(skills.split())


def test_a_model_may_not_leave_a_part_out_of_the_demo():
    assert MATCHER.select(REQUESTS["profile examine checklist"][0]).confident
