"""The symbols of both arts, and what each is called in pinyin and in English."""

from .wording import pick

STEMS = "甲乙丙丁戊己庚辛壬癸"
BRANCHES = "子丑寅卯辰巳午未申酉戌亥"


def _table(rows: str) -> dict[str, list[str]]:
    entries = (row.split(maxsplit=1) for row in rows.replace("\n", ";").split(";") if row.strip())
    return {symbol: names.strip().split("/") for symbol, names in entries}


# Each entry lists the name that is shown, and then others by which a reading may refer to it.
ELEMENTS = _table("木 Wood; 火 Fire; 土 Earth; 金 Metal; 水 Water")
STEM_NAMES = _table("甲 Jia;乙 Yi;丙 Bing;丁 Ding;戊 Wu;己 Ji;庚 Geng;辛 Xin;壬 Ren;癸 Gui")
BRANCH_NAMES = _table("""
    子 Zi; 丑 Chou; 寅 Yin; 卯 Mao; 辰 Chen; 巳 Si; 午 Wu; 未 Wei; 申 Shen; 酉 You; 戌 Xu; 亥 Hai
""")
ANIMALS = _table("""
    子 Rat/Mouse; 丑 Ox/Buffalo; 寅 Tiger; 卯 Rabbit/Hare; 辰 Dragon; 巳 Snake; 午 Horse
    未 Goat/Sheep/Ram; 申 Monkey; 酉 Rooster/Chicken; 戌 Dog; 亥 Pig/Boar
""")
TEN_GODS = _table("""
    比肩 Friend; 劫财 Rob Wealth; 食神 Eating God; 伤官 Hurting Officer; 偏财 Indirect Wealth
    正财 Direct Wealth; 七杀 Seven Killings; 正官 Direct Officer; 偏印 Indirect Resource
    正印 Direct Resource
""")
STARS = _table("""
    紫微 Zi Wei/Emperor/紫薇; 天机 Tian Ji/Advisor/天機; 太阳 Tai Yang/Sun/太陽
    武曲 Wu Qu/General; 天同 Tian Tong/Fortunate; 廉贞 Lian Zhen/Judge/廉貞
    天府 Tian Fu/Empress/Treasury; 太阴 Tai Yin/Moon/太陰; 贪狼 Tan Lang/Greedy Wolf/Wolf/貪狼
    巨门 Ju Men/Huge Door/Giant Gate/Advocator/巨門; 天相 Tian Xiang/Minister; 天梁 Tian Liang/Sage
    七杀 Qi Sha/Seven Killings/Marshal/七殺; 破军 Po Jun/Army Breaker/Rebel/破軍
    左辅 Zuo Fu/Left Assistant/左輔; 右弼 You Bi/Right Assistant; 文昌 Wen Chang/Scholar
    文曲 Wen Qu/Artist; 天魁 Tian Kui; 天钺 Tian Yue/天鉞; 火星 Huo Xing/Fire Star
    铃星 Ling Xing/Bell Star/鈴星; 地空 Di Kong; 地劫 Di Jie; 禄存 Lu Cun/祿存
    擎羊 Qing Yang; 陀罗 Tuo Luo/陀羅; 天马 Tian Ma/Heavenly Horse/天馬
""")
PALACES = _table("""
    命宫 Life/Soul/Destiny/Self/Ming; 兄弟宫 Siblings/Sibling; 夫妻宫 Spouse/Marriage
    子女宫 Children; 财帛宫 Wealth/Money; 疾厄宫 Health; 迁移宫 Travel/Surface
    交友宫 Friends/仆役宫/奴仆宫; 官禄宫 Career/事业宫; 田宅宫 Property
    福德宫 Fortune/Spirit/Happiness; 父母宫 Parents
""")
TRANSFORMATIONS = _table("化禄 Hua Lu; 化权 Hua Quan; 化科 Hua Ke; 化忌 Hua Ji")


def spelt(symbols: str) -> str:
    """Stems and branches in pinyin."""
    return " ".join((STEM_NAMES | BRANCH_NAMES)[symbol][0] for symbol in symbols)


def element_of(stem: str) -> str:
    return list(ELEMENTS)[STEMS.index(stem) // 2]


def polarity_of(stem: str) -> str:
    return "Yin" if STEMS.index(stem) % 2 else "Yang"


def glossed(symbols: str, language: str) -> str:
    """Stems and branches, with their pinyin for a reader of English."""
    return pick(language, f"{symbols} {spelt(symbols)}", symbols)


def named(symbol: str, table: dict[str, list[str]], language: str) -> str:
    return pick(language, table[symbol][0], symbol)
