"""The rules for next week's sessions. docs/teams/coach.md has them as a table."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import combinations, pairwise
from math import floor

from cardmesh import localize

from .aims import Aims
from .results import Care, Kind, Load, Plan, Rule, Session
from .vdot import pace_at, pace_text
from .wording import WEEKDAYS, both

_BEGINNER_KM = 6
_TEMPO_FROM_KM = 20
_SPIKE = 1.3
_LONGEST_GROWTH = 1.1
_THRESHOLD = 0.88  # Of VO2max.
_EASY_MARGIN = 15  # Seconds a kilometre slower than the recent average.
_SHARE: dict[Rule, float] = {
    "reduce": 0.6,
    "return": 0.7,
    "ease": 0.7,
    "hold": 1.0,
    "build": 1.05,
    "taper": 0.7,
    "race": 0.3,
    "recover": 0.5,
}
# By the number of runs, with Monday as 0. The last is the long run, and the second may be tempo.
_RUN_DAYS = {
    1: (6,),
    2: (2, 6),
    3: (1, 3, 6),
    4: (1, 3, 4, 6),
    5: (0, 2, 3, 5, 6),
    6: (0, 2, 3, 4, 5, 6),
}
_LONG_RUN_WEIGHT = 1.7
_LONG_RACE_KM, _LONG_RACE_WEIGHT = 21, 2.0
_PAINFUL = ("reduce", "strengthen")

_REASONS = {
    "stop": both("No training until a doctor has cleared you.", "在医生确认之前，暂停一切训练。"),
    "rest": both(
        "What you describe should be examined before you run again, so there is no running.",
        "你描述的情况应先请医生检查，因此下周不安排跑步。",
    ),
    "reduce": both(
        "Something hurts, so the distance is cut, with no fast or long run and a day off between"
        " runs.",
        "因为有疼痛，下周减量，不安排速度课和长距离，也不连续两天跑步。",
    ),
    "strengthen": both(
        "Something hurts and little recent running is on record, so the week is for strength.",
        "因为有疼痛，且近期跑步记录很少，下周只做力量练习。",
    ),
    "start": both(
        "There is little running on record in the last four weeks, so this is a starter's week.",
        "最近四周的跑步记录很少，因此按入门阶段安排。",
    ),
    "return": both(
        "There is no run on record in the last seven days, so this week eases you back in.",
        "最近七天没有跑步记录，下周先减量恢复。",
    ),
    "ease": both(
        "You asked for an easy week, so it is shorter, with no fast or long run.",
        "按你的要求安排轻松的一周：减少跑量，不安排速度课和长距离。",
    ),
    "hold": both(
        "Your last seven days were well above your average, so the week returns to it, all easy.",
        "最近七天的跑量明显高于平均水平，下周回到平均跑量，全部轻松跑。",
    ),
    "taper": both(
        "Your race is near, so the distance comes down to leave you fresh.",
        "比赛临近，下周减量，让身体恢复状态。",
    ),
    "race": both(
        "It is race week, so there are only short easy runs, and rest on the day before.",
        "下周比赛，只安排短距离轻松跑，赛前一天休息。",
    ),
    "recover": both(
        "The week follows your race, so it is short and easy.",
        "下周紧接比赛之后，只安排少量轻松跑。",
    ),
    "build": both(
        "Your load has had no sudden jump and I was told of no pain, so it may grow a little.",
        "近期跑量没有骤增，也没有提到疼痛，下周可以小幅加量。",
    ),
}
_HOW = {
    "easy": both("Slow enough to talk", "能边跑边聊天"),
    "long": both("Easy all the way; take water", "全程放松，注意补水"),
    "tempo": both("This pace for the middle half, the rest easy", "中间一半按此配速，前后慢跑"),
    "run_walk": both("Jog a minute, walk a minute", "慢跑一分钟，走一分钟"),
    "strength": both("Calf raises, glute bridges, side planks", "提踵、臀桥、侧平板支撑"),
    "race": both("Start no faster than you can finish", "起步不要快于能坚持到终点的配速"),
}
_NOT_READY = both(
    "The race is left out, because pain or too little recent running speaks against it.",
    "因为有伤病或近期跑量太少，计划中没有安排比赛。",
)
_IN_PAIN = both("Flat ground; stop if it hurts", "选平路，一疼就停")
_GENTLY = both("Only exercises that do not hurt", "只做不引起疼痛的动作")

Slot = tuple[Kind, float | None]


def plan_week(
    load: Load, care: Care, exercises: Sequence[str], aims: Aims, today: date, language: str
) -> Plan:
    """Monday to Sunday of the week after `today`."""
    monday = today + timedelta(days=7 - today.weekday())
    race_day = (aims.race_date - monday).days if aims.race_date else None
    rule = _rule(load, care, race_day, aims)
    slots = _slots(rule, load, aims, race_day or 0)
    heeds = aims.told(today, language)
    if race_day in range(7) and rule != "race":
        heeds.append(localize(_NOT_READY, language))
    sessions = []
    for number, day in enumerate(WEEKDAYS.values()):
        kind, km = slots.get(number, ("rest", None))
        sessions.append(
            Session(
                day=localize(day, language),
                on=monday + timedelta(days=number),
                kind=kind,
                km=km,
                pace=aims.race_pace if kind == "race" else _pace(kind, load),
                how=_how(kind, rule, exercises, language) or None,
            )
        )
    return Plan(
        rule=rule,
        reason=localize(_REASONS[rule], language),
        heeds=heeds,
        recent_km=load.weekly_km,
        planned_km=round(sum(session.km or 0 for session in sessions), 1),
        sessions=sessions,
    )


def _rule(load: Load, care: Care, race_day: int | None, aims: Aims) -> Rule:
    """`race_day` counts from the week's Monday."""
    if care in ("stop", "rest"):
        return care
    if load.weekly_km < _BEGINNER_KM:
        return "strengthen" if care == "reduce" else "start"
    if care == "reduce":
        return care
    if race_day in range(7):
        return "race"
    if race_day in range(-7, 0):
        return "recover"
    if aims.is_easy:
        return "ease"
    if not load.last_week_km:
        return "return"
    if race_day in range(7, 21 if aims.race == "marathon_race" else 14):
        return "taper"
    return "hold" if load.last_week_km > _SPIKE * load.weekly_km else "build"


def _slots(rule: Rule, load: Load, aims: Aims, race_day: int) -> dict[int, Slot]:
    """What to do on each day that is not for rest."""
    if rule in ("stop", "rest"):
        return {}
    if rule == "race":
        before = [day for day in aims.days if day < race_day - 1]
        count = min(2, (aims.runs_a_week or 3) - 1)
        km = _to_half_km(min(_SHARE[rule] * load.weekly_km / 2, load.longest_km))
        easy: dict[int, Slot] = dict.fromkeys(_run_days(count, before, apart=True), ("easy", km))
        return easy | {race_day: ("race", aims.race_km)}
    runs = _runs(rule, load, aims)
    spare = [d for d in (0, 2, 4, 1, 5, 3, 6) if d in aims.days and d not in runs and len(runs) < 6]
    return runs | dict.fromkeys(spare[: 3 if rule in _PAINFUL else 1], ("strength", None))


def _run_days(count: int, free: Sequence[int], *, apart: bool) -> Sequence[int]:
    """Up to `count` free days: the usual ones, or else those with the fewest back to back."""
    for size in range(min(count, len(free)), 0, -1):
        options = [_RUN_DAYS[size]] if set(_RUN_DAYS[size]) <= set(free) else []
        days = min(options or combinations(free, size), key=lambda d: (_back_to_back(d), -d[-1]))
        if not (apart and _back_to_back(days)):
            return days
    return ()


def _back_to_back(days: Sequence[int]) -> int:
    return sum(later - day == 1 for day, later in pairwise(days))


def _runs(rule: Rule, load: Load, aims: Aims) -> dict[int, Slot]:
    gentle = rule in ("start", "reduce", "return", "recover", "ease")
    usual = 3 if rule == "start" else max(round(load.weekly_runs), 2)
    count = min(aims.runs_a_week or usual, 3 if gentle else 6)
    days = _run_days(count, aims.days, apart=gentle)
    if rule == "strengthen" or not days:
        return {}
    if rule == "start":
        return dict.fromkeys(days, ("run_walk", 2.0))
    total = _SHARE[rule] * load.weekly_km
    if gentle or len(days) == 1:
        average = load.weekly_km / load.weekly_runs
        return dict.fromkeys(days, ("easy", _to_half_km(min(total / len(days), average))))
    weight = _LONG_RACE_WEIGHT if (aims.race_km or 0) > _LONG_RACE_KM else _LONG_RUN_WEIGHT
    share = weight / (len(days) - 1 + weight)
    longest = _to_half_km(min(total * share, _LONGEST_GROWTH * load.longest_km))
    each = _to_half_km(min((total - longest) / (len(days) - 1), longest))
    runs: dict[int, Slot] = dict.fromkeys(days, ("easy", each))
    # What rounding left over goes to the long run, as far as its own limit allows.
    left = total - each * (len(days) - 1)
    runs[days[-1]] = ("long", _to_half_km(min(left, _LONGEST_GROWTH * load.longest_km)))
    if rule == "build" and load.weekly_km >= _TEMPO_FROM_KM and len(days) > 2 and load.vo2max:
        runs[days[1]] = ("tempo", each)
    return runs


def _to_half_km(km: float) -> float:
    """Rounds down, so that no limit is passed."""
    return max(floor(km * 2) / 2, 0.5)


def _pace(kind: Kind, load: Load) -> str | None:
    if kind == "tempo" and load.vo2max and load.seconds_per_km:
        # A VDOT from easy runs alone is too low to give a pace above the usual one.
        return pace_text(min(pace_at(_THRESHOLD * load.vo2max), load.seconds_per_km - _EASY_MARGIN))
    if kind in ("easy", "long") and load.seconds_per_km:
        return pace_text(5 * round((load.seconds_per_km + _EASY_MARGIN) / 5))
    return None


def _how(kind: Kind, rule: Rule, exercises: Sequence[str], language: str) -> str:
    if kind == "strength" and exercises:
        return localize(both(", ", "、"), language).join(exercises)
    if rule in _PAINFUL and kind != "rest":
        return localize(_GENTLY if kind == "strength" else _IN_PAIN, language)
    return localize(_HOW.get(kind), language)
