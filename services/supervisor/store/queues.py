"""Putting work on DBOS's queues, in the transaction of the change that calls for it."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

if TYPE_CHECKING:
    from dbos import DBOSClient

# These are part of the stored format. Each queue runs the workflow of its own name. DBOS gives
# a replica only the workflows of its own version, which by default is a hash of the source. Release
# 0.1.0 is version 1, so during an upgrade its replicas leave these alone.
APPLICATION = "cardmesh"
VERSION = "2"
STRETCH = "stretch"
WEBHOOK = "webhook"
CHILD = "child"
"""The stretches of child runs, with no limit: their parents may fill all the room on STRETCH."""
TELL_PARENT = "tell_parent"
"""A second workflow on CHILD."""

UNCLAIMED = "queue"
"""The owner of an unfinished run that no replica has. Its next stretch is on the queue."""


class Queued(NamedTuple):
    queue: str
    partition: str
    workflow_id: str
    arguments: Sequence[str | float]
    delay_seconds: float = 0
    workflow: str = ""


def stretch_of(run_id: str, tenant: str, delay: float = 0, *, is_child: bool = False) -> Queued:
    workflow_id = f"{run_id}/{secrets.token_hex(4)}"
    queue, partition = (CHILD, "") if is_child else (STRETCH, tenant)
    return Queued(queue, partition, workflow_id, [run_id], delay, STRETCH)


def news_of(child_id: str, last_event: int) -> Queued:
    return Queued(CHILD, "", f"{child_id}/news/{last_event}", [child_id], workflow=TELL_PARENT)


def delivery_of(
    endpoint: str, message_id: str, body: str, made_at: float, attempt: int = 1, delay: float = 0
) -> Queued:
    arguments = (endpoint, message_id, body, made_at, attempt)
    return Queued(WEBHOOK, endpoint, f"{message_id}/{endpoint}/{attempt}", arguments, delay)


class Queues:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def add(self, connection: sa.Connection, workflows: Sequence[Queued]) -> None:
        """Adding a workflow whose id is already there does nothing."""
        from dbos import EnqueueOptions, WorkflowSerializationFormat

        for each in workflows:
            options: EnqueueOptions = {
                "workflow_name": each.workflow or each.queue,
                "queue_name": each.queue,
                "workflow_id": each.workflow_id,
                "app_version": VERSION,
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            }
            if each.partition:
                options["queue_partition_key"] = each.partition
            if each.delay_seconds > 0:
                options["delay_seconds"] = each.delay_seconds
            self.client.enqueue_in_transaction(connection, options, *each.arguments)

    @cached_property
    def client(self) -> "DBOSClient":
        from dbos import DBOSClient  # Commands that only read the store start sooner without it.

        return DBOSClient(
            system_database_engine=self._engine, application_name=APPLICATION, lazy=True
        )
