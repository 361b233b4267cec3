"""Saying why something failed in the language of a report."""

from cardmesh.text.language import language_of

_IN_CHINESE = {
    "BUDGET_EXHAUSTED": "模型调用的预算已用完",
    "CANCELLED": "已被取消",
    "CONTEXT_EXCEEDED": "内容超出了模型的上下文长度",
    "DEADLINE_EXCEEDED": "已超时",
    "DECLINED": "它不处理这类请求",
    "INVALID_INPUT": "输入无效",
    "INVALID_RESULT": "结果未通过核查",
    "LIMIT_EXCEEDED": "超出了限额",
    "MODEL_REJECTED": "模型的设置有误",
    "MODEL_UNAVAILABLE": "模型暂时不可用",
    "OUTCOME_UNKNOWN": "无法确定是否已生效",
    "OVERLOADED": "该服务已满负荷",
    "UNAVAILABLE": "服务暂时不可用",
    "WORKER_UNREACHABLE": "无法连接该服务",
}


def cause_in(language: str, code: str, message: str) -> str:
    """The error's own message, unless a Chinese report would then have an English one."""
    if language != "zh" or not (code or message) or language_of(message) == "zh":
        return message or code
    return _IN_CHINESE.get(code, "出现错误，详情见运行记录")
