"""The keys of a mesh file, with their defaults. docs/configuration.md describes them for users."""

import base64
from contextlib import suppress
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)

from cardmesh.config.adapters import AdapterKeys
from cardmesh.config.values import Count, Localized, Name, SettingsModel, Url

Role = Literal["default", "planner", "router", "worker", "reporter"]


def check_listen(address: str) -> str:
    host, _, port = address.rpartition(":")
    if not host or not (port.isascii() and port.isdigit()) or int(port) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT; write it like 127.0.0.1:7400")
    return address


def check_private(url: str) -> str:
    """Whoever could alter an issuer's keys on their way could sign in as anyone."""
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError(f"{url!r} must start with https://, unless it is on this machine")
    return url


def _check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    from cardmesh.schema.dialects import check_schema

    try:
        check_schema(schema)
    except ValueError as error:
        raise ValueError(f"not a JSON Schema: {error}") from None
    return schema


Listen = Annotated[str, AfterValidator(check_listen)]
JsonSchema = Annotated[dict[str, Any], AfterValidator(_check_schema)]


class Price(SettingsModel):
    """US dollars for a million tokens. Cached tokens with no price of their own cost `input`."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class ModelSettings(SettingsModel):
    """Keys that are not listed here go to the provider."""

    model_config = ConfigDict(extra="allow")

    name: str
    base_url: list[str] = []
    api_key: SecretStr | None = None
    temperature: float | None = None
    context_tokens: PositiveInt | None = None
    timeout_seconds: PositiveFloat = 120
    max_parallel: PositiveInt = 16
    calls_tools: bool | None = None
    redact: bool = False
    price: Price | None = None
    fallback: "ModelSettings | None" = None

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_no_misspelt_key(self) -> Self:
        # Left alone, a misspelt `base_url` would send prompts to the provider's public server.
        own = {key.replace("_", ""): key for key in type(self).model_fields}
        for key in self.model_extra or {}:
            if meant := own.get(key.lower().replace("-", "").replace("_", "")):
                raise ValueError(f"{key!r} is not a key; did you mean {meant!r}?")
        return self

    @field_validator("name")
    @classmethod
    def _names_its_provider(cls, name: str) -> str:
        if not all(name.partition(":")):
            raise ValueError(f"{name!r} names no provider; write it like openai:{name or 'NAME'}")
        return name

    @field_validator("base_url", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) and value else value or []

    @field_validator("base_url")
    @classmethod
    def _are_urls(cls, urls: list[str]) -> list[str]:
        for url in urls:
            if not url.startswith(("http://", "https://")):
                raise ValueError(f"{url!r} must start with http:// or https://")
        return urls


class WorkerSettings(AdapterKeys):
    module: str | None = None
    team: str | None = None
    address: str | None = None
    env: dict[str, str] = {}
    model: ModelSettings | None = None

    @model_validator(mode="after")
    def _has_one_home(self) -> Self:
        sources = [
            key for key in ("module", "team", *AdapterKeys.model_fields) if getattr(self, key)
        ]
        if len(sources) > 1:
            raise ValueError(f"`{sources[0]}` and `{sources[1]}` cannot both be given; remove one")
        if not sources and not self.address:
            raise ValueError("give `module: FILE.py:NAME` to start it, or `address: HOST:PORT`")
        if self.team and (self.address or self.env or self.model):
            raise ValueError("a `team` is no process, so it takes no `address`, `env` or `model`")
        if self.module and not all(self.module.rpartition(":")):
            raise ValueError(f"module {self.module!r} must be written FILE.py:NAME")
        return self


class BudgetSettings(SettingsModel):
    max_model_calls: Count | None = None
    max_tokens: Count | None = None
    max_cost_usd: NonNegativeFloat | None = None


class SectionSettings(SettingsModel):
    id: str
    title: Localized
    workers: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _title_alone(cls, value: Any) -> Any:
        return {"id": value, "title": value} if isinstance(value, str) else value


class FileSettings(SettingsModel):
    """A name under which a team's skills look for the caller's files."""

    description: Localized = ""
    suffixes: list[str] = []
    """A file that is sent under an unknown name comes here if it ends in one of these."""

    @field_validator("suffixes")
    @classmethod
    def _with_dots(cls, suffixes: list[str]) -> list[str]:
        return [f".{each.lower().lstrip('.')}" for each in suffixes]


class DemoRequest(SettingsModel):
    goal: str = ""
    input: dict[str, Any] = {}
    files: dict[str, str] = {}
    today: str = ""

    @model_validator(mode="before")
    @classmethod
    def _goal_alone(cls, value: Any) -> Any:
        return {"goal": value} if isinstance(value, str) else value


class TeamSettings(SettingsModel):
    description: Localized = ""
    examples: list[Localized] = []
    """Requests that the console offers a new user."""
    strategy: Literal["loop", "router", "plan", "handoff"] = "plan"
    plan: str | list[Any] | dict[str, Any] | None = None
    """A file's name, or what the file would hold. Once loaded, it is the list of tasks."""
    workers: list[str] = []
    instructions: str = ""
    models: dict[Role, ModelSettings] = {}
    prompts: dict[Literal["planner", "router", "worker", "reporter"], str] = {}
    demo: list[DemoRequest] = []
    files: dict[Name, FileSettings] = {}

    input_schema: JsonSchema | None = None
    output_schema: JsonSchema | None = None
    output_from: dict[str, str] = {}

    record_prompts: bool | None = None
    skip_report: bool = False
    report: Literal["auto", "written", "verbatim"] = "auto"
    title: Localized = ""
    voice: Localized = ""
    greeting: Localized = ""
    sections: list[SectionSettings] = []
    strict: bool = False

    otherwise: str = ""
    approve_plan: bool = False
    on_invalid: Literal["degrade", "escalate"] = "degrade"
    trust_matcher: bool = False
    learn_plans: bool = False
    shortlist: PositiveInt = 12

    max_parallel: PositiveInt = 4
    max_rounds: PositiveInt = 5
    max_revisions: NonNegativeInt = 2
    max_hops: PositiveInt = 3
    max_tasks: PositiveInt = 1000
    max_items: PositiveInt = 50_000
    retries: NonNegativeInt = 2
    task_timeout_seconds: PositiveFloat = 300
    deadline_seconds: PositiveFloat | None = None
    worker_wait_seconds: NonNegativeFloat = 300
    wait_seconds: PositiveFloat = 7 * 24 * 3600
    budget: BudgetSettings = BudgetSettings()


class ScheduleSettings(SettingsModel):
    cron: str
    timezone: str = "UTC"
    team: str
    goal: str = ""
    input: dict[str, Any] = {}
    tenant: Name = "default"
    overlap: Literal["skip", "allow"] = "skip"

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        from croniter import croniter

        if not croniter.is_valid(cron, second_at_beginning=True, strict=True):
            raise ValueError(f"{cron!r} is no cron expression; 08:30 on weekdays is '30 8 * * 1-5'")
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is no IANA name, such as Europe/Oslo") from None
        return name


class WebhookSettings(SettingsModel):
    url: Url
    secret: SecretStr
    tenants: list[str] = []

    @property
    def key(self) -> bytes:
        """What signs the messages. Standard Webhooks writes it as `whsec_` and base64."""
        return base64.b64decode(self.secret.get_secret_value().strip().removeprefix("whsec_"))

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: SecretStr) -> SecretStr:
        text = secret.get_secret_value().strip().removeprefix("whsec_")
        with suppress(ValueError):
            if len(base64.b64decode(text, validate=True)) >= 24:
                return secret
        raise ValueError("write whsec_ and then the output of `openssl rand -base64 32`")


class OidcSettings(SettingsModel):
    """Whose bearer tokens sign people in. A claim inside another is written `outer.inner`."""

    issuer: Annotated[Url, AfterValidator(check_private)]
    audience: Annotated[str, Field(min_length=1)]
    user_claim: str = "sub"
    tenant_claim: str | None = None
    role_claim: str | None = None
    roles: dict[str, Literal["reader", "approver", "admin"]] = {
        "reader": "reader",
        "approver": "approver",
        "admin": "admin",
    }
    """The role that each value of `role_claim` gives."""


class SupervisorSettings(SettingsModel):
    listen: Listen = "127.0.0.1:7400"
    advertise: str | None = None
    require_keys: bool = False
    oidc: OidcSettings | None = None
    max_runs_per_tenant: PositiveInt = 2000
    max_active_runs: Annotated[int, Field(ge=2)] = 5000
    max_result_mb: PositiveFloat = 64
    lease_seconds: PositiveFloat = 3
    retention_days: PositiveFloat | None = None
    webhooks: list[WebhookSettings] = []

    @model_validator(mode="before")
    @classmethod
    def _oidc_requires_signing_in(cls, value: Any) -> Any:
        has_oidc = isinstance(value, dict) and value.get("oidc")
        return value | {"require_keys": True} if has_oidc else value

    @field_validator("webhooks")
    @classmethod
    def _have_their_own_urls(cls, hooks: list[WebhookSettings]) -> list[WebhookSettings]:
        # A stored message names its endpoint by URL, so it could be signed with the other's secret.
        if len({hook.url for hook in hooks}) < len(hooks):
            raise ValueError("two have the same `url`; merge them, or add a query such as ?to=NAME")
        return hooks


class GatewaySettings(SettingsModel):
    listen: Listen = "127.0.0.1:7480"
    hosts: list[str] = []
    url: Url | None = None
    """Where people reach the console, for links. By default, the host that a request names."""
    trace_url: str = ""


class ReporterSettings(SettingsModel):
    listen: Listen = "127.0.0.1:7402"
    address: str | None = None


class MeshSettings(SettingsModel):
    workers: dict[Name, WorkerSettings]
    teams: dict[Name, TeamSettings]
    schedules: dict[Name, ScheduleSettings] = {}
    supervisor: SupervisorSettings = SupervisorSettings()
    reporter: ReporterSettings = ReporterSettings()
    gateway: GatewaySettings | None = None
    database: str | None = None
    artifacts: str | None = None
    """An object store's URL, for files. By default they are kept in the database."""
    models: dict[Role, ModelSettings] = {}
    embeddings: ModelSettings | None = None

    @field_validator("database")
    @classmethod
    def _is_a_known_database(cls, url: str | None) -> str | None:
        if url and not url.startswith(("sqlite:///", "postgresql://", "postgres://")):
            raise ValueError("write postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE")
        return url or None

    @field_validator("artifacts")
    @classmethod
    def _is_a_store(cls, url: str | None) -> str | None:
        if url and "://" not in url:
            raise ValueError("write a URL, such as s3://BUCKET/PREFIX or file:///FOLDER")
        return url or None

    def members(self, team: str) -> list[str]:
        """A team's workers. A team that lists none has them all, but for itself."""
        others = [name for name, worker in self.workers.items() if worker.team != team]
        return list(dict.fromkeys(self.teams[team].workers or others))

    def sub_teams(self, team: str) -> list[str]:
        return [inner for name in self.members(team) if (inner := self.workers[name].team)]
