"""What the supervisor itself says to users, in the language of their request."""

from cardmesh.text.language import localize

from .graph import Graph

_PHRASES = {
    "approve_plan": {"en": "Run this plan?", "zh": "是否执行这个计划？"},
    "approve_task": {
        "en": "Run {skill} with this input?",
        "zh": "是否用以下输入执行 {skill}？",
    },
    "unclear": {
        "en": "{skill} may or may not have taken effect ({cause}). Check, then approve to run it"
        " again, give its result if it did happen, or reject to leave it.",
        "zh": "无法确定 {skill} 是否已生效（{cause}）。请核实：批准则重新执行；"
        "若已生效请提供结果；拒绝则不再执行。",
    },
    "skipped": {
        "en": "it needs the result of {task}, which gave none",
        "zh": "它依赖的任务 {task} 没有结果",
    },
    "is_false": {"en": "`{condition}` is false", "zh": "条件 `{condition}` 不成立"},
    "needs_skipped": {"en": "it needs {task}, which was skipped", "zh": "它依赖的 {task} 已跳过"},
    "never_held": {
        "en": "`{condition}` was still false after round {count}, which was the last",
        "zh": "到最后一轮（第 {count} 轮）为止，`{condition}` 仍不成立",
    },
    "parts_failed": {
        "en": "{count} of {total} failed: {names}. The first cause: {cause}. Any others are done",
        "zh": "{total} 项中有 {count} 项失败：{names}。首个原因：{cause}。其余各项均已完成",
    },
    "parts_degraded": {
        "en": "{count} of {total} fell short: {names}. The first cause: {cause}",
        "zh": "{total} 项中有 {count} 项不完整：{names}。首个原因：{cause}",
    },
    "stale": {
        "en": "it took effect in the earlier run, on input that has changed since",
        "zh": "它已在先前的运行中生效，而其输入此后已改变",
    },
    "results": {"en": "Results: {count}", "zh": "结果数：{count}"},
    "which_file": {
        "en": "Which of these is the file {file}? {choices}",
        "zh": "文件 {file} 属于哪一类？{choices}",
    },
    "unread_files": {"en": "Nothing read {files}.", "zh": "未读取以下文件：{files}。"},
    "takes_files": {
        "en": "This team takes files under these names: {names}.",
        "zh": "本团队接受以下名称的文件：{names}。",
    },
    "rejected": {"en": "rejected by {who}", "zh": "已被 {who} 拒绝"},
    "caller": {"en": "the caller", "zh": "调用方"},
    "because": {"en": ": {reason}", "zh": "：{reason}"},
    "unanswered": {"en": "nobody responded in time", "zh": "未在期限内得到答复"},
    "unconfirmed": {
        "en": "nobody said in time whether the task had happened",
        "zh": "未在期限内确认任务是否已生效",
    },
    "late": {"en": "the run's deadline passed", "zh": "已超过运行期限"},
    "interrupted": {
        "en": "the supervisor stopped while the task was running",
        "zh": "任务执行期间调度服务停止了",
    },
    "crashes": {
        "en": "{count} supervisors in a row died while they had this run, so it was set aside",
        "zh": "调度服务连续 {count} 次在处理此运行时崩溃，因此已将其搁置",
    },
    "stopped_unclear": {
        "en": "{cause}; the task had been sent, so its outcome is unknown",
        "zh": "{cause}；任务已发出，结果未知",
    },
    "unknown_outcomes": {
        "en": "The outcome of {tasks} is unknown: check whether it took effect.",
        "zh": "{tasks} 的结果未知：请核实是否已生效。",
    },
    "greeting": {"en": "Hello.", "zh": "你好。"},
    "no_skill": {
        "en": "Nobody on this team can take that request.",
        "zh": "本团队无法处理这个请求。",
    },
    "abilities": {"en": "This team can help with:", "zh": "本团队可以处理："},
    "uncovered": {
        "en": "This part of the request was not done: “{part}”.",
        "zh": "请求中的这一部分没有完成：“{part}”。",
    },
    "unread": {
        "en": "These words were not understood, so the answer may not fit them: {words}.",
        "zh": "未能理解以下内容，回答可能与之不符：{words}。",
    },
    "approve_unread": {
        "en": "These words were not understood: {words}. Run {skill} with this input anyway?",
        "zh": "未能理解以下内容：{words}。是否仍用以下输入执行 {skill}？",
    },
    "read_as": {
        "en": "Without a model, the request was read as: {tasks}.",
        "zh": "在不使用模型的情况下，请求被理解为：{tasks}。",
    },
    "comma": {"en": ", ", "zh": "、"},
    "bad_values": {
        "en": "No valid input could be worked out ({problems}). What should it be?",
        "zh": "未能得出有效的输入（{problems}）。请问应该是什么？",
    },
    "absent": {
        "en": "The worker {worker} could not be reached, so its skills were not considered.",
        "zh": "无法连接 {worker}，因此未使用它的能力。",
    },
    "cut_off": {"en": "it was cut off", "zh": "执行被中断"},
    "supersedes": {
        "en": "This message closed what the run {run} was waiting for, so it will do no more.",
        "zh": "这条消息已关闭运行 {run} 的待处理事项，该运行不会再执行任何操作。",
    },
    "left_unclear": {
        "en": "Its call to {tool} may or may not have taken effect.",
        "zh": "无法确定其对 {tool} 的调用是否已生效。",
    },
    "superseded": {
        "en": "a later message, the run {run}, took its place",
        "zh": "已被后来的消息（运行 {run}）取代",
    },
    "withdrawn": {
        "en": "(It went no further, because the next message took its place.)",
        "zh": "（此事未再继续，已被下一条消息取代。）",
    },
    "approves_nothing": {
        "en": "A message approves nothing, so the run {run} still waits for its approval.",
        "zh": "消息不能代替批准，运行 {run} 仍在等待批准。",
    },
    "summaries": {
        "en": "The report is only the tasks' summaries: {cause}",
        "zh": "报告服务不可用，因此报告只列出各任务的摘要。",
    },
    "stopped": {"en": "The run was stopped: {cause}.", "zh": "运行已停止：{cause}。"},
}


def say(graph: Graph, phrase: str, **values: str) -> str:
    return localize(_PHRASES[phrase], graph.created.language).format(**values)
