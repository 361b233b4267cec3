"""Red flags and pain in the user's own words. Code decides, and in doubt it warns."""

import re
import unicodedata
from collections.abc import Sequence

from cardmesh import Context, localize

from .results import Care
from .wording import both

# A few words within a clause. They hold no denial, so "my chest does not hurt" is no match.
_GAP = r"(?: (?!(?:no|not|never|without|but|fine|ok|okay)\b)\w+){0,5}? "
_HAN_GAP = r"[^不没无，,。.；;！!？?\n]{0,6}?"
_CHEST = r"(?:chest(?! (?:strap|belt|monitor|press|day))|breastbone|sternum|heart(?![ -]?rate))"
_HURT = (
    r"(?:pain\w*|hurt\w*|ach(?:e|es|ed|ing|y)|sore\w*|tight\w*|discomfort|burn(?:s|ing)|stab\w*)"
)
_PRESSED = rf"(?:{_HURT}|pressure|heav\w+|squeez\w+|crush\w+|uncomfortable|on fire)"


def _either(english: str, chinese: str) -> re.Pattern[str]:
    # Not \b, for which a Chinese character is a letter: 跑完chest pain must match.
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}")


_RED_FLAGS = [
    (
        both("chest pain or tightness", "胸痛或胸闷"),
        _either(
            rf"{_CHEST}(?:{_GAP}|-|){_PRESSED}|{_PRESSED} (?:in my |in the )?{_CHEST}|angina"
            rf"|{_PRESSED}{_GAP}(?:in|on|across|around|of|behind|near|to){_GAP}{_CHEST}"
            r"|heart attack|(?:weight|elephant|sitting|band) (?:on|a?round) my chest",
            rf"(?:胸|心口|心脏|心前区){_HAN_GAP}(?:[痛疼闷悶紧]|压[迫着了]|不舒服|不适|难受)|心绞痛|心梗",
        ),
    ),
    (
        both("fainting or dizziness", "晕厥或头晕"),
        _either(
            r"faint(?:ed|ing|s)|faint(?! (?:pain|ache|twinge|noise|click|sound))|syncope"
            r"|(?:pass|black)(?:ed|es|s|ing)? ?outs?|collapsed(?! arch)|los[te] consciousness"
            r"|loss of consciousness|unconscious|dizz\w+|light[ -]?headed\w*|seizures?",
            r"[晕暈昏](?:倒|厥|过去|了)|昏迷|[头頭眩]有?点?很?[晕暈]|眼前[发一]黑|失去[了]?(?:意识|知觉)",
        ),
    ),
    (
        both("an irregular or racing heartbeat", "心悸或心律不齐"),
        _either(
            r"palpitations?|arrhythmia|(?:irregular|racing|fluttering) (?:heart ?(?:beat)?|pulse)"
            rf"|heart(?: ?beat)?{_GAP}(?:irregular\w*|flutter\w*|skip\w*|racing|races)",
            r"心悸|心慌|心律不齐|心律失常|心跳(?:不规[则律]|不齐|很?乱|异常)",
        ),
    ),
    (
        both("trouble breathing", "呼吸困难"),
        _either(
            r"(?:can not|could not|unable to|hard to|struggl\w+ to|(?:can|could) (?:barely|hardly))"
            r" breathe?|(?:trouble|difficulty) breathing|short(?:ness)? of breath"
            rf"|(?:breathless\w*|out of breath){_GAP}(?:at rest|resting|sitting|lying)",
            r"呼吸困难|[喘透][不][上过]来?气|无法呼吸|上不来气|气短",
        ),
    ),
    (
        both("signs of heat stroke or a stroke", "中暑或中风的迹象"),
        _either(
            r"heat ?stroke|slurr\w+|disorient\w+|stopped sweating|(?:worst|sudden|severe) headache"
            rf"|(?:numb|weak)\w*{_GAP}one side|face{_GAP}droop\w*",
            r"中暑|热射病|意识模糊|神志不清|口齿不清|剧烈头[痛疼]|半[边身].{0,3}(?:麻|无力)",
        ),
    ),
    (
        both("coughing blood or dark urine", "咳血或尿色异常"),
        _either(
            rf"(?:cough|vomit|pee)\w*(?: up)? blood|blood{_GAP}(?:urine|pee)"
            rf"|(?:cola|brown|bloody)[ -](?:colou?red )?(?:urine|pee)"
            rf"|(?:urine|pee){_GAP}(?:brown|cola)",
            r"[咳咯吐尿]血|血尿|尿.{0,4}(?:酱油|可乐|浓茶)|(?:酱油|可乐|浓茶)色.?尿",
        ),
    ),
    (
        both("a leg that bears no weight, or a hot, swollen calf", "腿无法承重或小腿红肿发热"),
        _either(
            r"(?:can not|could not|unable to) (?:(?:bear|put)(?: any| my)? weight"
            r"|walk|stand up)"
            rf"|calf{_GAP}(?:swollen{_GAP}(?:hot|warm|red)|(?:hot|warm|red){_GAP}swollen)",
            rf"(?:无法|不能)(?:承重|负重|走路|着地|站立)|走不了路|小腿{_HAN_GAP}(?:红肿|肿.{{0,3}}[热烫])",
        ),
    ),
]
_PAIN = _either(
    r"pain(?:s|ful)?(?![ -]free| (?:is|has) gone)|hurt\w*|ach(?:e|es|ed|ing|y)|sore(?:ness)?"
    r"|injured|niggle|twinge"
    r"|(?:an|my|this) injury|sprain\w*|strained|twisted|rolled my|pulled (?:a|my)|killing me"
    r"|(?:have|got|with) (?:shin splints|itbs|plantar fasciitis|runner's knee|\w+ tendinitis)",
    r"疼痛|[痛疼]|[受拉扭摔]了?伤|崴|不舒服",
)
_NO_RUNNING = _either(
    r"swollen|swelling(?! (?:is|has) gone)|limp(?:s|ing)?"
    r"|fractured?|broken? (?:my |a )?(?:leg|foot|ankle|toe|bone)"
    r"|fever\w*|(?:severe|sharp|unbearable) pain|(?:gives|giving|gave) way|locks up",
    r"肿(?!(?:已经)?消了)|瘸|跛|骨折|骨裂|发烧|剧痛|剧烈疼痛",
)

_DENIAL = re.compile(
    r"(?:\b(?:no|not|never|without|nor|neither|free of|zero|nothing)"
    r"(?: (?:any|a|an|more|longer|have|had|has|having|feel|felt|feeling|get|got|been|in|of|signs?"
    r"|history|experienced?|ever|really|other|knee|shin|calf|heel|hip|foot|ankle|chest|back))* "
    r"|(?:(?<!有)没有?|沒有?|无|(?<!是)不|未)(?:任何|再|会|曾|出现|感到|觉得|感觉|明显|什么|怎么|过|的|有"
    r"|膝盖|小腿)*)$"
)
# "Cannot run without chest pain" and "never had chest pain like this" deny nothing.
_TURNED_BEFORE = re.compile(r"\b(?:not|never|hardly|barely|rarely)\b[^.,;!?]* without |不是没")
_TURNED_AFTER = re.compile(
    r"[^.,;!?。]{0,20}?(?:\b(?:like th|this bad|so bad|before|until|till|except|unless)|这么|这样)"
    r"|[^.!?。]{0,20}?(?:but (?:now|today)(?: i| it)? (?:do|did|have|does)\b(?! not)|现在有了)"
)
_LISTED = re.compile(r",? n?or (?:(?:had|felt|any) )*|[、和或及与/]|或者|")
_WELL = re.compile(
    r"\b(?:is|are|feels?) (?:fine|ok|okay|healed|gone)\b|pain[ -]free|没事|没问题|已经好了"
)
_BODY = {
    "knee": _either(r"knees?|kneecaps?|it band|itbs", "膝盖?|髂胫束"),
    "ankle": _either(r"ankles?", "脚?踝|脚腕|脚脖子"),
    "foot": _either(
        r"foot|feet|heels?|arch|toes?|plantar fasciitis", "脚(?![踝腕脖])[底跟背趾]?|足[底跟弓]"
    ),
    "achilles": _either(r"achilles", "跟腱"),
    "lower leg": _either(r"shins?(?: splints)?|calf|calves", "小腿|胫骨"),
    "thigh": _either(r"thighs?|hamstrings?|quads?", "大腿"),
    "leg": _either(r"legs?", "(?<![大小])腿"),
    "hip": _either(r"hips?|glutes?|groin", "髋|臀|腹股沟"),
    "back": _either(r"(?:my|lower) back|back(?= pain)", "腰|后背"),
    "arm": _either(r"arms?|shoulders?|elbows?|wrists?|neck", "肩膀?|胳膊|手[臂腕肘]|(?<!脚)脖子"),
    "chest": _either(r"chest", "胸口?"),
}
_SIGNS = [
    _either(r"swollen|swelling", "肿"),
    _either(r"limp\w*", "瘸|跛"),
    _either(r"fever\w*", "烧"),
    _either(r"fractured?|broken?", "骨折|骨裂"),
]
_SUBJECT = "|".join(
    [
        *(part.pattern for part in _BODY.values()),
        r"\b(?:pain|ache|soreness|injury|swelling|limp|fever|body)|疼痛?|痛|伤|肿|烧|身体",
    ]
)
_HEALED = re.compile(
    rf"(?:{_SUBJECT})(?: (?:is|are|has|have|feels?|now|all|fully|completely))+"
    r" (?:fine|ok|okay|healed|gone|recovered|back to normal)\b"
    rf"|(?:{_SUBJECT})(?:已经?|现在|完全|都|也|全)*(?:没事|没问题|好了|痊愈|消了|消失了|退了|恢复了)"
    r"|\b(?:am|i'm|is|are)(?: now)? pain[ -]free"
)
# What may stand around a clearance is listed, because the ways to put one off are endless.
_CLEARED = re.compile(
    r"\b(doctor|gp|cardiologist|physio\w*)(?: (?:has|have|just|now|finally|already|today))*"
    r" (?:cleared me|(?:said|says|told me)(?: that)? i can run)"
    r"(?: (?:to run|to train|for running|again|now|today|yesterday|this morning|last week))*"
    r"(?: (?:and|so)\b.*)?\W*$"
    r"|(医生)(?:已经|也|都|今天|昨天|检查[过后了]*|看过了?|说了?|告诉|确认|我|现在)*"
    r"(?:可以(?:恢复|继续)?跑|能跑|没问题|没事)[步了啦]*\W*$"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|until|till|once|provided|assuming|suppose|as (?:soon|long) as|only|not yet)\b"
    r"|如果|假如|要是|只要|只有|除非|一旦|直到|等|才|的话"
)
_DOUBT = re.compile(
    r"\b(?:when(?:ever)?|after|before|whether|hop(?:e|ing|efully)|wish|want|wait\w*|maybe|perhaps"
    r"|will|would|should|how|think|thought|sure|doubt|not|no|never|neither)\b"
    r"|^\W*(?:is|are|has|have|does|did|can)\b|希望|但愿|想|可能|也许|是否|是不是|怎么|怎样|不确定|没有"
)
_STILL_OPEN = re.compile(r"\?|吗|没有?\W*$|[以之][后前]|了[再后]")
_STATEMENT = re.compile(r"[^.,;!?。\n]+\??")
_PREVENTION = re.compile(r"prevent|avoid|预防|避免|防止")
_LIST_GOES_ON = re.compile(r"(?:, [\w ]{1,25})*,? n?or ")
_CLAUSE = re.compile(r"[.,;!?。\n]|\bbut\b|但是?|不过")


def own_words(ctx: Context) -> str:
    """What the user said. A task's instruction is not that: a model may have worded it."""
    return "\n".join([ctx.goal, *(answer for _, answer in ctx.answers)])


def red_flags(text: str, language: str = "en") -> list[str]:
    """The names of the danger signs that `text` mentions and does not deny."""
    text = _plain(text)
    found = sorted(
        (match.start(), match.end(), localize(name, language))
        for name, pattern in _RED_FLAGS
        for match in pattern.finditer(text)
    )
    names, denied_until = [], None
    for start, end, name in found:
        listed = denied_until is not None and _continues_a_list(text, denied_until, start, end)
        if listed or _is_denied(text, start, end):
            denied_until = end
        else:
            denied_until = None
            names.append(name)
    return list(dict.fromkeys(names))


def warning(ctx: Context, earlier: Sequence[str] = ()) -> str | None:
    """The notice that every result carries when the user's words hold a red flag."""
    said = [*earlier, own_words(ctx)]
    flags = dict.fromkeys(flag for text in said for flag in red_flags(text, ctx.language))
    if not flags:
        return None
    text = both(
        f"Stop and seek care. You mention {'; '.join(flags)}. Do not run until a doctor has"
        " examined you. If it is happening now, is severe or comes back, call your emergency"
        " number.",
        f"请立即停止运动并就医。你提到了{'、'.join(flags)}。在医生检查之前不要跑步；"
        "如果症状正在发生、很严重或再次出现，请马上拨打急救电话。",
    )
    return localize(text, ctx.language)


def care_for(text: str) -> Care:
    """What the words alone mean for training."""
    if red_flags(text):
        return "stop"
    text = _without_red_flags(_plain(text))
    if _affirms(_NO_RUNNING, text):
        return "rest"
    return "reduce" if _affirms(_PAIN, text) else "none"


def still_standing(ctx: Context) -> list[str]:
    """The earlier turns whose complaint the user has not since called over.

    Pain is over when the user says so of it. A red flag is over only when a doctor has.
    """
    standing: list[str] = []
    for text in [*ctx.earlier_goals, own_words(ctx)]:
        for clause in _statements(_plain(text)):
            standing = [said for said in standing if not _ends(clause, said)]
        standing.append(text)
    return [said for said in standing[:-1] if care_for(said) != "none"]


def without_denials(text: str) -> str:
    """`text` less clauses such as "no knee pain", which must not steer a search."""
    clauses = _CLAUSE.split(_plain(text))
    return ", ".join(
        clause
        for clause in clauses
        if _affirms(_PAIN, clause) or not (_PAIN.search(clause) or _WELL.search(clause))
    )


def is_about_prevention(text: str) -> bool:
    """Whether an injury that `text` names is one that the user does not have."""
    return bool(_PREVENTION.search(_plain(text))) and care_for(text) == "none"


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    text = re.sub(r"\bcan(?:not|'?t)\b", "can not", text)
    text = re.sub(r"n't\b|(?:(?<=\bdo)|(?<=\bdid)|(?<=\bdoes)|(?<=\bcould))nt\b", " not", text)
    return re.sub(r"[^\S\n]+", " ", text)


def _statements(text: str) -> list[str]:
    """The clauses that neither ask nor hang on a condition."""
    sentences = re.findall(r"[^.!?。\n]+\??", text)
    return [
        clause
        for sentence in sentences
        if not _CONDITION.search(sentence)
        for statement in _STATEMENT.findall(sentence)
        for clause in re.split(r"\bbut\b|但是?|不过", statement)
        if not _STILL_OPEN.search(clause)
    ]


def _ends(clause: str, complaint: str) -> bool:
    """Whether the clause says that this complaint is over, and not that some other one is."""
    cleared = _CLEARED.search(clause)
    if cleared and not _DOUBT.search(clause[: cleared.start()]):
        return not (cleared[0].startswith("physio") and red_flags(complaint))
    if red_flags(complaint) or not _tells_of_recovery(_without_red_flags(clause)):
        return False
    if any(sign.search(clause) and not _affirms(sign, _plain(complaint)) for sign in _SIGNS):
        return False  # "No swelling" says nothing of a knee that hurts.
    well, unwell = _parts(clause), _parts(without_denials(complaint))
    return not well or unwell <= well


def _tells_of_recovery(clause: str) -> bool:
    starts = [match.start() for match in _HEALED.finditer(clause)]
    for match in (*_PAIN.finditer(clause), *_NO_RUNNING.finditer(clause)):
        denial = _DENIAL.search(clause[: match.start()])
        # "Without pain" is mostly a wish, as in "plan a week without pain".
        if denial and _is_denied(clause, *match.span()) and not denial[0].startswith("without"):
            starts.append(denial.start())
    return any(not _DOUBT.search(clause[:start]) for start in starts)


def _parts(text: str) -> set[str]:
    return {name for name, pattern in _BODY.items() if pattern.search(text)}


def _without_red_flags(text: str) -> str:
    """So that "no chest pain" says nothing about pain elsewhere."""
    for _, pattern in _RED_FLAGS:
        text = pattern.sub("…", text)
    return text


def _affirms(pattern: re.Pattern[str], text: str) -> bool:
    return any(not _is_denied(text, *match.span()) for match in pattern.finditer(text))


def _is_denied(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 80) : start]
    turned = _TURNED_BEFORE.search(before) or _TURNED_AFTER.match(text, end)
    return bool(_DENIAL.search(before)) and not turned


def _continues_a_list(text: str, previous_end: int, start: int, end: int) -> bool:
    """As in "no A, B or C". A comma alone is not enough: "no chest pain, fainted twice"."""
    between = text[previous_end:start]
    if between == ", ":
        return bool(_LIST_GOES_ON.match(text, end))
    return bool(_LISTED.fullmatch(between))
