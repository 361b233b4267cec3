"""The columns of a varieties file, by the headers that breeders give them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from cardmesh.tables import Column


@dataclass(frozen=True)
class Measure:
    """A numeric column, and how its units convert to the one that the dossier uses."""

    headers: str
    factors: Mapping[str, float]
    usual: tuple[float, float]
    """Outside this range a figure is probably in another unit, so it is not converted."""


def _same(units: str, factor: float = 1) -> dict[str, float]:
    return dict.fromkeys(units.split(), factor)


_COUNT = _same("个 条 根 枝 粒 角 个/株 粒/角 粒/荚 pcs no. count")

MEASURES = {
    "growth_days": Measure(
        "生育期|全生育期|生育天数|生育日数|平均生育期|Growth period|Growing period|Growth duration"
        "|Growth days|Growth period days|Days to maturity|Maturity days|Growing days|Maturity",
        _same("d day days 天 日") | _same("周 week weeks", 7),
        (15, 800),
    ),
    "height_cm": Measure(
        "株高|平均株高|植株高度|Plant height|Height",
        _same("cm 厘米 公分")
        | _same("m 米 metre metres meter meters", 100)
        | _same("mm 毫米", 0.1)
        | _same("in inch inches", 2.54)
        | _same("ft feet", 30.48),
        (5, 800),
    ),
    "primary_branches": Measure(
        "一次有效分枝数|一次有效分枝|一次分枝数|一次分枝|有效分枝数|分枝数"
        "|Primary branches|Primary branch number|Branches",
        _COUNT,
        (0, 200),
    ),
    "pods_per_plant": Measure(
        "单株有效角果数|单株角果数|全株角果数|有效角果数|角果数|单株荚数"
        "|Pods per plant|Pods a plant|Pods/plant|Siliques per plant|Pods",
        _COUNT,
        (0, 10_000),
    ),
    "seeds_per_pod": Measure(
        "每角粒数|每角果粒数|角粒数|每果粒数|每荚粒数"
        "|Seeds per pod|Seeds a pod|Seeds/pod|Seeds per silique",
        _COUNT,
        (0, 200),
    ),
    "variation_percent": Measure(
        "变异系数|一致性变异系数|Coefficient of variation|CV|Uniformity CV|Variation coefficient",
        _same("% percent pct"),
        (0.3, 100),
    ),
}

_NAME = "品种名称|品种名|品种|品系名称|品系|Variety name|Variety|Cultivar name|Cultivar"
_TEXTS = {
    "name": f"{_NAME}|Denomination|Variety denomination|名称|Name",
    "crop": "作物种类|作物|作物名称|作物类别|Crop|Crop type|Species",
    "parents": "亲本来源|亲本|亲本组合|品种来源|杂交组合|系谱|Parents|Parentage|Pedigree|Cross",
    "mother": "母本|Female parent|Seed parent",
    "father": "父本|Male parent|Pollen parent",
    "sclerotinia": "菌核病抗性|菌核病|抗菌核病|Sclerotinia resistance|Sclerotinia",
    "virus": "病毒病抗性|病毒病|抗病毒病|Virus resistance|Virus|Virus disease resistance",
    "lodging": "抗倒性|抗倒伏性|抗倒伏|抗倒伏能力|倒伏抗性|Lodging resistance|Lodging",
}

COLUMNS = {
    **{key: Column(names.split("|"), required=key == "name") for key, names in _TEXTS.items()},
    **{
        key: Column(measure.headers.split("|"), "number", required=False, strict=False)
        for key, measure in MEASURES.items()
    },
}

_TESTS = {
    "distinctness": "(特异性|可区别性|区别性|distinctness|distinctiveness|distinct)+|d",
    "uniformity": "(一致性|uniformity|uniform|homogeneity)+|u",
    "stability": "(稳定性|stability|stable)+|s",
    "overall": "(总体|综合|总|overall)+|",
}
_BRACKETS = re.compile(r"[(\[【].*?[)\]】]")
_FILLER = re.compile(
    r"dus|test(s|ing)?|results?|verdict|conclusion|outcome|status|pass(ed)?|year|cycle|season"
    r"|测试|鉴定|检测|结果|结论|判定|评价|是否|通过|合格|具备|第[一二三]|年度?|生长周期|[\W\d_]"
)


def dus_test_of(header: str) -> str | None:
    """The DUS test whose result a column holds, or "overall". A test may have several columns."""
    text = unicodedata.normalize("NFKC", header).casefold()
    if re.search(r"%|\bcv\b|变异系数|备注|说明|日期|note|remark|date", text):
        return None
    core = _FILLER.sub("", _BRACKETS.sub("", text))
    if not core and ("dus" not in text or re.search("year|cycle|season|年度|周期", text)):
        return None
    return next((test for test, names in _TESTS.items() if re.fullmatch(names, core)), None)
