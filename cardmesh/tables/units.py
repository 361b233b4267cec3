"""The units that may follow a number or a header without brackets."""

_SPELLINGS = {
    "%": "percent pct",
    "mm": "毫米",
    "cm": "厘米 公分",
    "m": "米 metre metres meter meters",
    "km": "公里 千米 kilometres kilometers",
    "mi": "英里 mile miles",
    "in": "inch inches",
    "ft": "feet",
    "g": "克 gram grams",
    "kg": "千克 公斤",
    "t": "吨",
    "lb": "lbs",
    "斤": "",
    "l": "升",
    "ml": "毫升",
    "亩": "mu",
    "ha": "公顷",
    "s": "秒 sec seconds",
    "min": "分钟 mins minutes",
    "h": "小时 hr hrs hours",
    "d": "天 日 day days",
    "kcal": "千卡 大卡",
    "bpm": "",
    "°c": "",
    "pcs": "pc piece pieces unit units 个 件 只 台 条 根 枝 粒 株 次 人",
    "箱": "",
    "¥": "元 cny rmb yuan cn¥ 人民币",
    "$": "usd us$ 美元",
    "€": "eur euro euros 欧元",
    "£": "gbp 英镑",
    **dict.fromkeys(["chf", "jpy", "hk$", "r$", "kr", "zł", "₹", "₩", "₽"], ""),
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}


def known_unit(text: str) -> str | None:
    """The usual symbol for a unit, so that 厘米 and cm compare equal. None if it is no unit."""
    top, per, bottom = text.lower().partition("/")
    unit = _UNITS.get(top.strip())
    return unit and f"{unit}{per}{_UNITS.get(bottom.strip(), bottom.strip())}"
