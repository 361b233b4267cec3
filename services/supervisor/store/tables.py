"""The stored format. Times are microseconds since 1970, and blobs are `cardmesh.v1` messages."""

import sqlalchemy as sa

FORMAT_VERSION = 2

metadata = sa.MetaData()


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    """The prefix lets another program share the database."""
    return sa.Table(f"cardmesh_{name}", metadata, *parts)


def _index(name: str, *columns: str, where: str = "") -> sa.Index:
    only = sa.text(where) if where else None
    return sa.Index(f"cardmesh_{name}", *columns, sqlite_where=only, postgresql_where=only)


def _text(name: str, *, key: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.Text, primary_key=key, nullable=False)


def _number(name: str, *, key: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, primary_key=key, nullable=False, autoincrement=False)


def _blob(name: str, *, nullable: bool = False) -> sa.Column[bytes]:
    return sa.Column(name, sa.LargeBinary, nullable=nullable)


meta = _table("meta", _text("key", key=True), _text("value"))

# The events are the record. A run's row only finds them, and says who may add to them.
runs = _table(
    "runs",
    _text("run_id", key=True),
    _text("tenant"),
    _text("request_id"),
    _text("fingerprint"),
    _text("team"),
    _text("user_id"),
    _text("conversation_id"),
    _number("state"),
    _number("last_event"),
    sa.Column("owner", sa.Text),  # A replica's lease, or UNCLAIMED; null once it has finished.
    _number("created_at"),
    sa.Column("finished_at", sa.BigInteger),
    _number("model_calls"),
    _number("input_tokens"),
    _number("output_tokens"),
    sa.Column("cost_usd", sa.Double),
    _blob("summary"),  # A Run without its parts, as of its last change of state.
    _blob("turn", nullable=True),  # The Turn that its conversation remembers.
    # The one DBOS workflow that may drive it, and its last event when that was queued.
    sa.Column("stretch", sa.Text, nullable=False, server_default=""),
    sa.Column("queued_event", sa.BigInteger, nullable=False, server_default="0"),
    # Orders a conversation's runs as they were committed. Those of format 1 have none.
    sa.Column("arrived_at", sa.BigInteger),
    # What ListRuns searches. A row of format 1 has no `words` until search.py has caught up.
    sa.Column("words", sa.Text),
    sa.Column("has_open_wait", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("has_failed_task", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.UniqueConstraint("tenant", "request_id"),
    _index("runs_by_time", "tenant", "created_at"),
    _index("runs_by_conversation", "tenant", "user_id", "conversation_id", "created_at"),
    _index("runs_by_owner", "owner", "tenant", where="owner IS NOT NULL"),
    _index("runs_by_finish", "finished_at", where="finished_at IS NOT NULL"),
    runs_without_words := _index("runs_without_words", "tenant", where="words IS NULL"),
)

leases = _table("leases", _text("lease_id", key=True), _number("expires_at"))

# Only replicas of format 1 write here. See upgrade.py.
outbox = _table(
    "webhook_outbox",
    _text("endpoint", key=True),
    _text("message_id", key=True),
    _blob("body"),
    _number("attempts"),
    _number("created_at"),
    _number("due_at"),
    _index("outbox_by_time", "endpoint", "due_at", "created_at"),
)

events = _table("events", _text("run_id", key=True), _number("number", key=True), _blob("event"))

# How replicas pass on text that is still being written. A row lasts seconds, and is no record.
live_output = _table("live_output", _text("run_id", key=True), _blob("content"), _number("set_at"))

labels = _table("labels", _text("run_id", key=True), _text("key", key=True), _text("value"))

# JSON, shared by all the runs that began with the same settings and skills.
rosters = _table("rosters", _text("digest", key=True), _blob("roster"))

artifacts = _table(
    "artifacts",
    _text("tenant", key=True),
    _text("digest", key=True),
    _number("size_bytes"),
    _number("stored_at"),
    sa.Column("object_key", sa.Text),  # Its place in the object store; null if it is in `chunks`.
)

# Objects that no file has: those of deleted files, and those whose upload has not been committed.
loose_objects = _table("loose_objects", _text("object_key", key=True), _number("due_at"))

chunks = _table(
    "artifact_chunks",
    _text("tenant", key=True),
    _text("digest", key=True),
    _number("position", key=True),
    _blob("content"),
)

run_artifacts = _table(
    "run_artifacts",
    _text("run_id", key=True),
    _text("digest", key=True),
    _text("tenant"),
    _index("runs_by_artifact", "tenant", "digest"),
)

worker_state = _table(
    "worker_state",
    _text("tenant", key=True),
    _text("user_id", key=True),
    _text("worker", key=True),
    _text("key", key=True),
    _blob("value_json"),
    _number("version"),
)

# Steps, agents' threads and recorded prompts. Rows are deleted with their owner: a run's id, or the
# `memory` of a conversation's runs.
logs = _table(
    "logs",
    _text("log_id", key=True),
    _number("position", key=True),
    _text("owner"),
    _blob("entry"),
    _index("logs_by_owner", "owner"),
)

feedback = _table(
    "feedback",
    _text("tenant", key=True),
    _text("feedback_id", key=True),  # Sorts by time.
    _text("user_id"),
    _blob("feedback"),
    _index("feedback_by_user", "tenant", "user_id"),
)

api_keys = _table(
    "api_keys",
    _text("key_id", key=True),
    _text("secret_sha256"),
    _text("name"),
    _text("tenant"),
    _text("teams"),  # A JSON list; an empty one allows every team.
    _text("rights"),  # A JSON list.
    _number("created_at"),
    sa.Column("revoked_at", sa.BigInteger),
)
