"""VDOT, the VO2max that a performance implies, by the formulas of Daniels and Gilbert (1979)."""

from math import exp, sqrt

# Oxygen cost in ml/kg/min, as a quadratic in metres a minute.
_CONSTANT, _LINEAR, _SQUARE = -4.60, 0.182258, 0.000104


def vdot(metres: float, seconds: float) -> float:
    minutes = seconds / 60
    speed = metres / minutes
    cost = _CONSTANT + _LINEAR * speed + _SQUARE * speed**2
    share = 0.8 + 0.1894393 * exp(-0.012778 * minutes) + 0.2989558 * exp(-0.1932605 * minutes)
    return cost / share


def pace_at(oxygen: float) -> float:
    """The seconds a kilometre at which running costs this many ml/kg/min."""
    speed = (sqrt(_LINEAR**2 + 4 * _SQUARE * (oxygen - _CONSTANT)) - _LINEAR) / (2 * _SQUARE)
    return 60_000 / speed


def pace_text(seconds: float) -> str:
    """Seconds a kilometre as runners write them, such as 5:07."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))
