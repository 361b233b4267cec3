"""From a chat's transcript to the run that answers its last message.

A chat client names no conversation. It sends every message each time, and may have changed any of
them. So each run is labelled with a digest of the transcript that asked for it, by which the next
message finds it again at any replica.

While a chat only grows, it is one stored conversation, and the supervisor keeps agents' threads,
takes answers and closes corrected approvals. A stored conversation cannot branch or hold words that
it did not hear, so any other transcript is sent as the run's `history`. The system messages that
open a chat are always sent so, and the stored turns follow them.
"""

import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES
from cardmesh.errors import CardmeshError

from .caller import Caller, digest, was_settled_by
from .replies import is_answered, question_of, reply_of

_TRANSCRIPT, _CALL = "chat", "chat_call"
"""The labels on a run."""
_ALIKE = 5
"""How many runs of one transcript are looked at, newest first."""
_LOOK_BACK = 10
"""How many of a user's messages may have gone to one run, as answers to its questions."""
_RETRY_SECONDS = 30
_bare = partial(re.compile(r"[\s\\]").sub, "")


class Said(NamedTuple):
    role: str
    """Either "system", "user" or "assistant"."""
    text: str


@dataclass(frozen=True)
class Transcript:
    team: str
    user: str
    input_json: str
    messages: list[Said]
    """The last is the user's."""
    key: str
    """The caller's idempotency key, if any."""
    is_retry: bool

    def label(self, length: int | None = None) -> str:
        return digest(self.team, self.user, self.input_json, self.messages[:length])

    @property
    def reply(self) -> str:
        """What the team said just before the last message, if anything."""
        return "".join(text for role, text in self.messages[-2:-1] if role == "assistant")

    def was_held_by(self, run: pb.Run) -> bool:
        """Whether that reply was the link to the run's approval."""
        waits = (*run.waits, *run.closed_waits)
        return run.request_id in self.reply and any(w.kind != pb.WAIT_KIND_QUESTION for w in waits)


class Taken(NamedTuple):
    run: pb.Run
    spent: pb.Usage = pb.Usage()
    """What earlier replies have counted of the run's usage."""


async def take(caller: Caller, chat: Transcript) -> Taken:
    """Starts, continues or finds the run for the last message."""
    call = digest(chat.label(), chat.key) if chat.key else uuid.uuid4().hex
    labels = {_TRANSCRIPT: chat.label(), _CALL: call}
    if chat.key or chat.is_retry:
        same = labels if chat.key else {_TRANSCRIPT: chat.label()}
        for run in await _labelled(caller, chat, same):
            if chat.key or _is_recent(run):
                return Taken(run)
    *before, (_, goal) = chat.messages
    request = pb.CreateRunRequest(
        team=chat.team, goal=goal, user=chat.user, input_json=chat.input_json, labels=labels
    )
    opening = list(takewhile(lambda said: said.role == "system", before))
    request.history.extend(map(_message, opening))
    del before[: len(opening)]
    length, runs = await _latest_runs(caller, chat)
    since = chat.messages[length:]
    for run in runs:
        if not run.conversation_id:
            if taken := await _take_up(caller, chat, run, since, call):
                return taken
            if chat.was_held_by(run):  # It was settled elsewhere, and the chat has not heard how.
                before.append(Said("assistant", reply_of(run, caller.page_of(run))))
        elif len(since) == 1 + bool(chat.reply) and _follows(run, chat.reply, caller):
            # The id lets only one message follow a run. Any other is a branch.
            request.request_id = f"chat-{digest(run.request_id)}"
            request.conversation_id = run.conversation_id
            with _unless("REQUEST_ID_TAKEN"):
                return Taken(await caller.start(request))
    request.request_id = f"chat-{call}"
    request.conversation_id = "" if before else request.request_id
    request.history.extend(map(_message, before))
    return Taken(await caller.start(request))


async def news_for(caller: Caller, chat: Transcript) -> str:
    """What came of the runs that the chat was sent to approve, if it has not been told."""
    told = "\n".join(text for role, text in chat.messages if role == "assistant")
    linked = re.findall(r"/#/runs/([\w-]+)>", told)
    news = []
    for request_id in dict.fromkeys(linked[-_ALIKE:]):
        with _unless("UNKNOWN_RUN"):
            run = await caller.get(request_id, chat.team)
            verdicts = {
                w.resolution.verdict for w in run.closed_waits if w.kind != pb.WAIT_KIND_QUESTION
            }
            outcome = reply_of(run, caller.page_of(run))
            is_told = _bare(outcome) in _bare(told.partition(f"/#/runs/{request_id}>")[2])
            if run.state in FINAL_RUN_STATES and verdicts - {pb.VERDICT_WITHDRAWN} and not is_told:
                news.append(f"{outcome}\n\n---\n\n")
    return "".join(news)


def _message(said: Said) -> pb.Message:
    return pb.Message(role="user" if said.role == "system" else said.role, text=said.text)


async def _take_up(
    caller: Caller, chat: Transcript, run: pb.Run, since: list[Said], call: str
) -> Taken | None:
    """A run with no stored conversation, if the last message is for it and starts no other."""
    by = f"the chat message {call}"
    if was_settled_by(run, by):
        return Taken(run)
    if not _was_answered(run, since[:-1]):
        is_repeat = chat.is_retry and _was_answered(run, since) and _is_recent(run)
        return Taken(run) if is_repeat else None
    if (wait := question_of(run)) and _says(chat.reply, reply_of(run, caller.page_of(run))):
        with _unless("WRONG_STATE"):
            return Taken(await caller.answer(run, wait, since[-1].text, by), run.usage)
    elif chat.was_held_by(run) and run.state not in FINAL_RUN_STATES:
        # A second run could be approved as well as this one, so the chat waits with it.
        return Taken(run, run.usage)
    return None


async def _latest_runs(caller: Caller, chat: Transcript) -> tuple[int, list[pb.Run]]:
    """The longest beginning of the transcript that started runs: its length, and those runs."""
    ends = [n for n, said in enumerate(chat.messages[:-1], 1) if said.role == "user"]
    for length in reversed(ends[-_LOOK_BACK:]):
        if runs := await _labelled(caller, chat, {_TRANSCRIPT: chat.label(length)}):
            return length, runs
    return 0, []


async def _labelled(caller: Caller, chat: Transcript, labels: dict[str, str]) -> list[pb.Run]:
    # Anyone can put any label on a run, and some callers may list other users' runs.
    wanted = pb.ListRunsRequest(team=chat.team, user=chat.user, labels=labels, page_size=_ALIKE)
    page = await caller.call(wanted)
    return [await caller.get(run.request_id, chat.team) for run in page.runs]


def _follows(run: pb.Run, reply: str, caller: Caller) -> bool:
    """Whether `reply` is what the chat was given for this run. An error leaves it with none."""
    if not reply:
        return run.state in FINAL_RUN_STATES and not is_answered(run)
    said = (reply_of(run, caller.page_of(run)), run.output_json)
    return run.request_id in reply or any(_says(reply, text) for text in said)


def _says(reply: str, text: str) -> bool:
    """A streamed reply may have more before the text, and lack its escapes."""
    whole, blocks = _bare(reply), list(filter(None, map(_bare, text.split("\n\n"))))
    return bool(blocks) and all(block in whole for block in blocks) and whole.endswith(blocks[-1])


def _was_answered(run: pb.Run, messages: list[Said]) -> bool:
    """Whether every answer that the run has had is among these messages, after its question."""
    pairs = list(pairwise(messages))
    return all(
        any(wait.question.text in a.text and wait.resolution.text == b.text for a, b in pairs)
        for wait in run.closed_waits
        if wait.resolution.verdict == pb.VERDICT_ANSWERED
    )


def _is_recent(run: pb.Run) -> bool:
    """Whether a retry can be for this run. The try before it may never have arrived."""
    rested = max(t.seconds for t in (run.finish_time, *(wait.open_time for wait in run.waits)))
    return run.state == pb.RUN_STATE_RUNNING or time.time() - rested < _RETRY_SECONDS


@contextmanager
def _unless(reason: str) -> Iterator[None]:
    """Goes on if another message got there first."""
    try:
        yield
    except CardmeshError as error:
        if error.reason != reason:
            raise
