"""The Zi Wei Dou Shu chart: twelve palaces and their stars."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from iztro_py.astro import palace as palaces
from iztro_py.data.brightness import apply_brightness_to_palaces
from iztro_py.data.constants import EARTHLY_BRANCHES, HEAVENLY_STEMS
from iztro_py.data.earthly_branches import get_body_star, get_soul_star
from iztro_py.data.types import Palace as PlacedPalace
from iztro_py.i18n import t
from iztro_py.star.adjective_star import place_adjective_stars
from iztro_py.star.location import get_start_indices
from iztro_py.star.major_star import place_major_stars
from iztro_py.star.minor_star import place_minor_stars
from iztro_py.star.mutagen import apply_mutagen_to_palaces
from iztro_py.utils import helpers
from pydantic import BaseModel, Field

from cardmesh import Mark

from .birth import GENDER, Birth, Chart, Gender, heading, lunar_at, moment_of, standing_notes
from .symbols import BRANCHES, ELEMENTS, PALACES, STARS, STEMS, TRANSFORMATIONS, glossed, named
from .wording import both, pick

YearStart = Literal["new_year", "li_chun"]

_ZH = "zh-CN"
_YEAR_STARTS = {"new_year": both("Lunar New Year", "正月初一"), "li_chun": both("Li Chun", "立春")}


class ZiWeiBirth(Birth):
    """A birth with a known hour and gender. Ask the user for what they have not said."""

    gender: Annotated[Gender, GENDER]
    year_starts_at: YearStart = "new_year"
    split_leap_month: bool = Field(
        True, description="From its 16th day, a leap month counts as the month after it."
    )


class Palace(BaseModel):
    palace: Annotated[str, Mark(both("Palace", "宫位"))]
    stem_branch: Annotated[str, Mark(both("Stem and branch", "干支"))]
    major_stars: Annotated[str, Mark(both("Major stars", "主星"))]
    minor_stars: Annotated[str, Mark(both("Minor stars", "辅星"))]
    decade: Annotated[str, Mark(both("Ages", "大限"))]


class ZiWeiChart(Chart):
    year_starts_at: Annotated[
        YearStart, Mark(both("The year starts at", "换年"), values=_YEAR_STARTS)
    ]
    life_palace: Annotated[str, Mark(both("Life palace", "命宫"), key=True)]
    body_palace: Annotated[str, Mark(both("Body palace", "身宫"))]
    five_elements_class: Annotated[str, Mark(both("Five-element class", "五行局"), key=True)]
    life_ruler: Annotated[str, Mark(both("Life ruler", "命主"))]
    body_ruler: Annotated[str, Mark(both("Body ruler", "身主"))]
    palaces: Annotated[list[Palace], Mark(both("The twelve palaces", "十二宫"))]
    placements: Annotated[dict[str, str], Mark(hidden=True)]
    """The palace of each major and minor star, and of the body (身宫)."""
    transformations: Annotated[dict[str, str], Mark(hidden=True)]


def cast_zi_wei(birth: ZiWeiBirth, language: str) -> tuple[ZiWeiChart, dict[str, Any]]:
    """The chart as it is reported, and in full."""
    full = _place(birth)
    rows = {row["palace"]: row for row in full["palaces"]}
    stars = [(s, name) for name, row in rows.items() for s in row["major"] + row["minor"]]
    body = next(name for name, row in rows.items() if row["is_body_palace"])
    kind = full["five_elements_class"]

    def listed(some: list[dict[str, Any]]) -> str:
        return pick(language, ", ", "、").join(_star(star, language) for star in some) or "—"

    def ruler(name: str) -> str:
        return pick(language, f"{name} {STARS[name][0]}", name)

    table = [
        Palace(
            palace=named(name, PALACES, language),
            stem_branch=glossed(rows[name]["stem_branch"], language),
            major_stars=listed(rows[name]["major"]),
            minor_stars=listed(rows[name]["minor"]),
            decade="{}–{}".format(*rows[name]["decade"]),
        )
        for name in PALACES
    ]
    life, own = (glossed(rows[name]["stem_branch"][1], language) for name in ("命宫", body))
    chart = ZiWeiChart(
        **heading(birth, language),
        year_starts_at=birth.year_starts_at,
        life_palace=life,
        body_palace=pick(language, f"{own} ({PALACES[body][0]})", f"{own}（{body}）"),
        five_elements_class=pick(
            language, f"{kind} ({ELEMENTS[kind[0]][0]} {'二三四五六'.index(kind[1]) + 2})", kind
        ),
        life_ruler=ruler(full["life_ruler"]),
        body_ruler=ruler(full["body_ruler"]),
        palaces=table,
        placements={star["name"]: name for star, name in stars} | {"身宫": body},
        transformations={s["transformation"]: s["name"] for s, _ in stars if s["transformation"]},
        notes=standing_notes(birth, language),
        digest="\n".join(
            f"{row.palace}{pick(language, ' palace', '')}:"
            f" {listed(rows[name]['major'] + rows[name]['minor'])}"
            for name, row in zip(PALACES, table, strict=True)
        ),
    )
    return chart, full


def _star(star: dict[str, Any], language: str) -> str:
    name, change = named(star["name"], STARS, language), star["transformation"]
    if not change:
        return name
    return pick(language, f"{name} ({TRANSFORMATIONS[change][0]})", name + change)


def _place(birth: ZiWeiBirth) -> dict[str, Any]:
    """Runs iztro's steps one by one, since its `by_solar` cannot start the year at Li Chun."""
    moment = moment_of(birth).first
    if moment.hour == 23 and birth.day_changes_at == "23:00":
        moment += timedelta(hours=1)
    day, hour = moment.date().isoformat(), (moment.hour + 1) // 2 % 12
    lunar, split = lunar_at(moment), birth.split_leap_month
    usual = lunar.getYearInGanZhi()
    year = lunar.getYearInGanZhiByLiChun() if birth.year_starts_at == "li_chun" else usual
    stem, branch = HEAVENLY_STEMS[STEMS.index(year[0])], EARTHLY_BRANCHES[BRANCHES.index(year[1])]
    gender = "男" if birth.gender == "male" else "女"

    month = helpers.fix_lunar_month_index(day, hour, split) + 1
    centre = palaces.get_soul_and_body(month, hour, stem)
    life = centre.heavenly_stem_of_soul, centre.earthly_branch_of_soul
    kind = helpers.get_five_elements_class(*life)
    board = palaces.initialize_palaces(centre, stem)
    place_major_stars(board, *get_start_indices(day, hour, split, *life))
    place_minor_stars(board, month, hour, stem, branch)
    if year == usual:  # iztro places these by the lunar year, whatever it is told.
        place_adjective_stars(board, day, hour, gender, split, centre.soul_index, centre.body_index)
    apply_mutagen_to_palaces(board, stem)
    apply_brightness_to_palaces(board)
    palaces.populate_decadal_and_ages(board, centre.soul_index, kind, gender, stem, branch)

    def ruler(key: str) -> str:
        return str(t(f"stars.{'major' if key.endswith('Maj') else 'minor'}.{key}", _ZH))

    return {
        "year": year,
        "five_elements_class": helpers.get_five_elements_class_name(kind, _ZH),
        "life_ruler": ruler(get_soul_star(life[1])),
        "body_ruler": ruler(get_body_star(branch)),
        "palaces": [_in_chinese(PlacedPalace(**palace)) for palace in board],
    }


def _in_chinese(palace: Any) -> dict[str, Any]:
    def stars(some: list[Any]) -> list[dict[str, Any]]:
        return [
            {
                "name": star.translate_name(_ZH),
                "brightness": star.brightness,
                "transformation": star.mutagen and f"化{star.mutagen}",
            }
            for star in some
        ]

    return {
        "palace": palace.translate_name(_ZH),
        "stem_branch": palace.translate_heavenly_stem(_ZH) + palace.translate_earthly_branch(_ZH),
        "is_body_palace": palace.is_body_palace,
        "major": stars(palace.major_stars),
        "minor": stars(palace.minor_stars),
        "lesser": [star.translate_name(_ZH) for star in palace.adjective_stars],
        "decade": list(palace.decadal.range),
    }
