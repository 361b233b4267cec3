"""What the matcher knows of English and Chinese before it meets a team.

A large team's own examples show which words are everywhere. A team with one example cannot,
so the words that say little about any subject are listed here.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = _words("""
    a about after again all also am an and any anything are as at be because been before being
    both but by can could d did do does doing done each else for from had has have having he her
    here him his how i if im in into is it its just let lets like ll m may me might mine more most
    much must my myself no not now of off on one only onto or our ours out over own per re s
    shall she should so some something still such t than that the their them then there these they
    this those though through to too up upon us ve very via was we were what whats when where
    whether which while who whom whose why will with within would you your yours yourself
    的 了 吗 呢 吧 啊 呀 哦 嗯 啦 嘛 么 我 你 您 他 她 它 们 是 在 有 和 与 及 把 给 个 这 那 就
    都 也 还 再 又 很 要 想 能 会 去 到 从 对 为 被 让 啥 哪 不 没 得 着 过 按 并 或 一 些
    什么 怎么 怎样 怎么样 如何 多少 哪些 哪个 哪里 是否 是不是 有没有 能不能 能否 可以 可不可以
    一下 一个 一份 一些 一点 这个 那个 然后 以及 还有 另外 顺便 同时 并且 而且 关于 应该 现在
""")

ASKING_WORDS = _words("""
    tell give show get find make need want know help look see go take provide use using create
    check write try able possible wondering wonder
    帮 帮忙 告诉 知道 需要 看 看看 做 找 查 说 写 生成 请问 查询 查看
""")

COURTESIES = _words("""
    please kindly thanks thank hello hi hey dear ok okay sorry cheers appreciate advance regards
    请 你好 您好 谢谢 多谢 感谢 麻烦 好的 辛苦 拜托 劳驾
""")
