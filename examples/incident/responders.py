"""The workers of an incident workflow. They use made-up alerts and no model."""

from typing import Annotated, Literal

from pydantic import BaseModel

from cardmesh import Context, Fail, Mark, Worker

logs = Worker("logs", "Finds alerts.")
triage = Worker("triage", "Rates alerts.")
pager = Worker("pager", "Pages whoever is on call.")
writer = Worker("writer", "Writes status notes.")
reviewer = Worker("reviewer", "Reviews status notes.")

ALERTS = {
    "checkout": {"Payments time out": 12.5, "Slow basket page": 0.4, "Tax lookups fail": 2.0},
    "search": {"Slow suggestions": 0.2, "Stale index on one replica": 1.1},
    "mail": {},
}


class Service(BaseModel):
    service: str


class Alert(BaseModel):
    text: str
    error_percent: float


class Alerts(BaseModel):
    alerts: list[Alert]


class Rating(BaseModel):
    text: Annotated[str, Mark("Alert")]
    severity: Literal["low", "medium", "high"]


class Ratings(BaseModel):
    ratings: list[Rating]


class Paged(BaseModel):
    paged_about: Annotated[str, Mark(key=True)]


class Draft(BaseModel):
    draft: str = ""


class Brief(Ratings, Draft):
    request: str = ""


class Review(BaseModel):
    approved: bool
    request: str = ""


@logs.skill
def find_alerts(given: Service) -> Alerts:
    """Lists a service's open alerts."""
    if given.service not in ALERTS:
        raise Fail(f"there is no service {given.service!r}; choose from: {', '.join(ALERTS)}")
    found = ALERTS[given.service].items()
    return Alerts(alerts=[Alert(text=text, error_percent=share) for text, share in found])


@triage.skill
def rate(alert: Alert) -> Rating:
    """Rates one alert by the share of requests that fail."""
    severity = (
        "high" if alert.error_percent >= 5 else "medium" if alert.error_percent >= 1 else "low"
    )
    return Rating(text=alert.text, severity=severity)


@pager.skill(side_effects=True, approval=True)
def page(given: Ratings, ctx: Context) -> Paged:
    """Pages about the serious alerts. A real one would pass on `ctx.idempotency_key`."""
    return Paged(paged_about="; ".join(r.text for r in given.ratings if r.severity == "high"))


@writer.skill
def write(brief: Brief) -> Draft:
    """Writes a first draft, or adds what the reviewer asked for."""
    if brief.request:
        return Draft(draft=f"{brief.draft} The next update is in an hour.")
    rated = ", ".join(f"{each.text} ({each.severity})" for each in brief.ratings)
    return Draft(draft=f"Open alerts: {rated or 'none'}.")


@reviewer.skill
def review(given: Draft) -> Review:
    """Approves a note that says when the next one comes."""
    if "next update" in given.draft:
        return Review(approved=True)
    return Review(approved=False, request="Say when the next update is.")
