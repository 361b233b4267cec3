"""The stored format. Times are microseconds since 1970, and blobs are `cardmesh.v1` messages."""

from typing import Any

import sqlalchemy as sa

FORMAT_VERSION = 1

metadata = sa.MetaData()


def _text(name: str, *, key: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.Text, primary_key=key, nullable=False)


def _number(name: str, *, key: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, primary_key=key, nullable=False, autoincrement=False)


def _blob(name: str, *, nullable: bool = False) -> sa.Column[bytes]:
    return sa.Column(name, sa.LargeBinary, nullable=nullable)


def _only(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


meta = sa.Table("cardmesh_meta", metadata, _text("key", key=True), _text("value"))

# The events are the record. A run's row only finds them, and says who may add to them.
runs = sa.Table(
    "runs",
    metadata,
    _text("run_id", key=True),
    _text("tenant"),
    _text("request_id"),
    _text("fingerprint"),
    _text("team"),
    _text("user_id"),
    _text("conversation_id"),
    _number("state"),
    _number("last_event"),
    sa.Column("owner", sa.Text),  # The lease under which it is driven; null once it has finished.
    _number("created_at"),
    sa.Column("finished_at", sa.BigInteger),
    _number("model_calls"),
    _number("input_tokens"),
    _number("output_tokens"),
    sa.Column("cost_usd", sa.Double),
    _blob("summary"),  # A Run without its parts, as of its last change of state.
    _blob("turn", nullable=True),  # The Turn that its conversation remembers.
    sa.UniqueConstraint("tenant", "request_id"),
    sa.Index("runs_by_time", "tenant", "created_at"),
    sa.Index("runs_by_conversation", "tenant", "user_id", "conversation_id", "created_at"),
    sa.Index("runs_by_owner", "owner", "tenant", **_only("owner IS NOT NULL")),
    sa.Index("runs_by_finish", "finished_at", **_only("finished_at IS NOT NULL")),
)

leases = sa.Table("leases", metadata, _text("lease_id", key=True), _number("expires_at"))

outbox = sa.Table(
    "webhook_outbox",
    metadata,
    _text("endpoint", key=True),
    _text("message_id", key=True),
    _blob("body"),
    _number("attempts"),
    _number("created_at"),
    _number("due_at"),
    sa.Index("outbox_by_time", "endpoint", "due_at", "created_at"),
)

events = sa.Table(
    "events", metadata, _text("run_id", key=True), _number("number", key=True), _blob("event")
)

labels = sa.Table(
    "labels", metadata, _text("run_id", key=True), _text("key", key=True), _text("value")
)

# JSON, shared by all the runs that began with the same settings and skills.
rosters = sa.Table("rosters", metadata, _text("digest", key=True), _blob("roster"))

artifacts = sa.Table(
    "artifacts",
    metadata,
    _text("tenant", key=True),
    _text("digest", key=True),
    _number("size_bytes"),
    _number("stored_at"),
)

chunks = sa.Table(
    "artifact_chunks",
    metadata,
    _text("tenant", key=True),
    _text("digest", key=True),
    _number("position", key=True),
    _blob("content"),
)

run_artifacts = sa.Table(
    "run_artifacts",
    metadata,
    _text("run_id", key=True),
    _text("digest", key=True),
    _text("tenant"),
    sa.Index("runs_by_artifact", "tenant", "digest"),
)

worker_state = sa.Table(
    "worker_state",
    metadata,
    _text("tenant", key=True),
    _text("user_id", key=True),
    _text("worker", key=True),
    _text("key", key=True),
    _blob("value_json"),
    _number("version"),
)

feedback = sa.Table(
    "feedback",
    metadata,
    _text("tenant", key=True),
    _text("feedback_id", key=True),  # Sorts by time.
    _text("user_id"),
    _blob("feedback"),
    sa.Index("feedback_by_user", "tenant", "user_id"),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    _text("key_id", key=True),
    _text("secret_sha256"),
    _text("name"),
    _text("tenant"),
    _text("teams"),  # A JSON list; an empty one allows every team.
    _text("rights"),  # A JSON list.
    _number("created_at"),
    sa.Column("revoked_at", sa.BigInteger),
)
