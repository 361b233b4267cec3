"""The words that the reporter adds to a report, in English and Chinese."""

_WORDS = {
    "colon": (": ", "："),
    "comma": (", ", "、"),
    "semicolon": ("; ", "；"),
    "to": (" to ", " 至 "),
    "brackets": (" ({})", "（{}）"),
    "more rows": ("{:,} more rows", "另有 {:,} 行"),
    "one more row": ("1 more row", "另有 1 行"),
    "more": ("{:,} more", "另有 {:,} 项"),
    "source": ("Source: {}, skill {}, task {}.", "来源：{}，技能 {}，任务 {}。"),
    "empty": ("{} finished with nothing to report.", "{} 已完成，没有需要报告的内容。"),
    "nothing": ("There is nothing to report.", "没有可报告的内容。"),
    "conflicts": ("Results that disagree", "不一致的结果"),
    "conflict": ("The results disagree on {}: {}.", "各项结果中的{}不一致：{}。"),
    "according to": ("{} from {}", "{}（来自 {}）"),
    "item": ("Item", "项目"),
    "value": ("Value", "数值"),
    "from": ("Source", "来源"),
    "files": ("Files", "文件"),
    "gaps": ("What is missing", "未完成的部分"),
    "failed": ("{} failed", "{} 失败"),
    "skipped": ("{} was skipped", "{} 已跳过"),
    "cancelled": ("{} was stopped", "{} 已停止"),
    "degraded": ("{} fell short", "{} 的结果不完整"),
    "unfinished": ("{} did not finish", "{} 未完成"),
    "needs": ("it needs {}, which gave no result", "它依赖的 {} 没有结果"),
    "invalid": ("its answer did not pass its checks", "它的回答未通过核查"),
    "unreadable": ("The result of {} could not be read", "无法读取 {} 的结果"),
    "template": (
        "The report comes from the template, because {}.",
        "报告由模板生成，原因：{}。",
    ),
    "seen in part": (
        "The answer was written from {1:,} of the {2:,} rows of {0}.",
        "撰写回答时只看到了“{0}”共 {2:,} 行中的 {1:,} 行。",
    ),
    "did not fit": (
        "The answer was written from a part of the data, because not all of it would fit.",
        "数据过多，撰写回答时只看到了其中一部分。",
    ),
    "one left out": (
        "One sentence was left out of the answer, because the results do not support it.",
        "回答中有 1 句话因没有结果支持而被略去。",
    ),
    "left out": (
        "{} sentences were left out of the answer, because the results do not support them.",
        "回答中有 {} 句话因没有结果支持而被略去。",
    ),
}


def say(phrase: str, language: str, *values: object) -> str:
    """The phrase in `language`, with `values` in its blanks. Nothing is escaped."""
    return _WORDS[phrase][language == "zh"].format(*values)
