"""What the matcher knows of English and Chinese before it meets a team.

A large team's own examples show which words are everywhere. A team with one example cannot,
so the words that say little about any subject are listed here.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GRAMMAR = _words("""
    a about again all also am an and any anything are as at be because been being
    both can could d did do does doing don done each else for from had has have having he
    her here him his how i if im in into is it its just let lets like ll m many may me might mine
    much must my myself no not now of off on one only onto or our ours out own per
    re really s shall she should so some something still such t that the their them then
    there these they this those though through to too up upon us ve very via was we were what
    whats when where whether which while who whom whose why will with within would you your yours
    的 了 吗 呢 吧 啊 呀 哦 嗯 啦 嘛 么 我 你 您 他 她 它 们 是 在 有 和 与 及 把 给 个 这 那 就
    都 也 还 再 又 很 要 想 能 会 去 到 从 对 为 被 让 啥 哪 不 没 得 着 过 按 并 或 一 些 该 只
    多 太
    什么 怎么 怎样 怎么样 怎么办 如何 多少 哪些 哪个 哪里 是否 是不是 有没有 能不能 能否 可以
    可不可以 一下 一个 一份 一些 一点 这个 那个 然后 以及 还有 另外 顺便 同时 并且 而且 关于
    应该 现在 为什么
""")

RELATIONS = _words("after before but by more most over than")
"""Grammar that says nothing of the subject, but may change what is asked about it."""

_LIGHT_VERBS = _words("""
    tell give show get find make need want know help look see go take provide use using try
    able possible wondering wonder
    帮 帮忙 告诉 知道 需要 看 看看 做 找 查 说 请问 查询 查看
""")

_COURTESIES = _words("""
    please kindly thanks thank hello hi hey dear ok okay sorry cheers appreciate regards
    请 你好 您好 谢谢 多谢 感谢 麻烦 好的 辛苦 拜托 劳驾
""")

COMMON_WORDS = _GRAMMAR | RELATIONS | _LIGHT_VERBS | _COURTESIES

COMMANDS = _words("""
    add analyse analyze arrange book build buy calculate call cancel change check compare compose
    compute convert count create delete describe design determine download draft draw edit email
    estimate explain export fetch file find fix forecast forward generate get give identify
    import list look mail make notify open order pay plan play plot post predict prepare print
    produce provide publish put recommend remind remove reserve retrieve review run save schedule
    search send set share show sing start submit suggest summarise summarize tell text transfer
    translate turn update upload write
    帮 请 麻烦 把 给我 告诉 查 找 做 写 画 算 计算 生成 分析 发 订 预订 预约 买 翻译 打印 安排
    推荐 提醒 列出 导出 上传 下载 删除 取消 播放 讲 比较 预测 通知 提交
""")
"""Words that open an order."""

MAKING_VERBS = _words("""
    build compose create draft generate prepare produce write 写 撰写 起草 生成 制作 创建 准备
""")
"""Orders whose subject is the thing to be made, and never the verb."""

MANNER_WORDS = _words("""
    advance advice afternoon answer asap best brief briefly cause chinese clear clearly concise
    day detail detailed english evening explain going good great idea language lot mean morning
    next nice plain quick quickly reason reply report result short simple simply soon step
    suggest summary summarise summarize sure terms think thing today urgent words worry write wrong
    中文 英文 英语 回答 回复 简短 简单 简洁 详细 清楚 尽快 快点 解释 原因 建议 结果 报告 总结 写
    用 点 好 回事 注意 问题 早上 下午 晚上 大家
""")
"""Words about the answer itself, or of small talk: a part made only of these needs no skill."""
