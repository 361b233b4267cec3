"""Reading the tasks of a request: fetching their results and taking them apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.schema.facts import Fact
from cardmesh.schema.marks import Mark
from cardmesh.schema.walking import resolve
from cardmesh.text.language import language_of, localize
from cardmesh.transport.storage import FileStore, unspill
from cardmesh.transport.threads import in_thread_unless

from .outline import Node, outline, readable

_VALUES_IN_ALL = 40_000
_VALUES_PER_RESULT = 4000
_MIN_VALUES_PER_RESULT = 60
_MAX_TITLE_LENGTH = 60
_SMALL_BYTES = 4000
SENTENCE_WORDS = 8
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+")
_NUMERAL = re.compile(r"-?\d+(?:\.\d+)?")


@dataclass
class Result:
    """A task, and what a report may say of it."""

    task: pb.Task
    title: str
    """What to call the result in a heading."""
    shown_input: str = ""
    top: Node | None = None
    notices: list[Fact] = field(default_factory=list)
    unreadable: str = ""
    """Why the result could not be read, if it could not."""

    @property
    def skill(self) -> tuple[str, str]:
        return self.task.assignee, self.task.skill

    @property
    def name(self) -> str:
        return self.task.assignee or self.title

    @property
    def source(self) -> str:
        """The worker and the task, for telling apart two results that disagree."""
        worker, task = self.task.assignee, self.task.task_id
        return f"{worker} ({task})" if worker and worker != task else task

    @property
    def reply(self) -> str:
        """Its prose for the user, if it has any."""
        facts = (leaf.fact for leaf in self.leaves() if leaf.fact.mark.reply)
        return "\n\n".join(fact.value for fact in facts if isinstance(fact.value, str))

    @cached_property
    def cell_texts(self) -> set[str]:
        """The sentences that stand in rows beside amounts, as a user's spreadsheet would give."""
        return {text for text in _texts_in_rows(self.top) if is_wordy(text, SENTENCE_WORDS)}

    def leaves(self) -> Iterator[Node]:
        return self.top.leaves() if self.top else iter(())

    def facts(self) -> list[Fact]:
        return [*(fact for leaf in self.leaves() for fact in leaf.facts), *self.notices]


def _texts_in_rows(node: Node | None) -> Iterator[str]:
    for child in node.children if node else ():
        facts = [cell.fact for cell in child.children if cell.kind == "leaf"]
        if node and node.kind == "list" and any(map(is_amount, facts)):
            yield from (fact.text for fact in facts if not (fact.mark.values or fact.mark.reply))
        yield from _texts_in_rows(child)


def is_wordy(text: str, words: int) -> bool:
    return len(_WORD.findall(text[:500])) >= words


def are_small(tasks: Sequence[pb.ReportedTask]) -> bool:
    inline = not any(each.task.result.data_artifact.digest for each in tasks)
    return inline and sum(each.ByteSize() for each in tasks) < _SMALL_BYTES


async def read_results(
    tasks: Sequence[pb.ReportedTask], files: FileStore, language: str, request: str
) -> list[Result]:
    """A Result for each task. One that cannot be read says so, and costs the others nothing.

    Raises CardmeshError if the storage is out for now, since the call can then be repeated.
    """
    limit = _VALUES_IN_ALL // max(1, len(tasks))
    limit = max(_MIN_VALUES_PER_RESULT, min(_VALUES_PER_RESULT, limit))
    results, small = [], are_small(tasks)
    for reported in tasks:  # One at a time, so that only one large result is ever in memory.
        task = reported.task
        result = Result(task, _title(reported, language), reported.shown_input)
        results.append(result)
        if task.state not in STATES_WITH_RESULT:
            continue
        try:
            text = await unspill(files, task.result.data_json, task.result.data_artifact)
            await in_thread_unless(small, _read, result, text, reported, language, limit, request)
        except CardmeshError as error:
            if error.retryable:
                raise
            result.unreadable = str(error)
        except (ValueError, TypeError, AttributeError) as error:
            # A worker in any language may publish a schema or a mark of the wrong shape.
            result.unreadable = f"its JSON or its schema is not valid ({error})"
    return results


def fact_message(fact: Fact) -> pb.Fact:
    return pb.Fact(
        task_id=fact.task_id,
        pointer=encodable(fact.pointer),
        label=encodable(fact.label),
        value_json=payloads.dumps(fact.value),
        unit=encodable(fact.unit),
        key=bool(fact.mark.key),
    )


def is_amount(fact: Fact) -> bool:
    """Whether the fact is a number. Exact decimals travel as strings, and are known by a unit."""
    is_number = not isinstance(fact.value, str) or bool(fact.unit)
    return is_number and bool(_NUMERAL.fullmatch(fact.text))


def encodable(text: str) -> str:
    """`text`, at the same length, without the half surrogates that JSON allows and UTF-8 bars."""
    return text.encode(errors="replace").decode()


def _read(
    result: Result, text: str, reported: pb.ReportedTask, language: str, limit: int, request: str
) -> None:
    schema = payloads.load_object(reported.output_schema_json)
    data = payloads.loads(text) if text.strip() else None
    result.top, result.notices = outline(
        data, schema, result.task.task_id, language, limit, request
    )
    if label := localize(Mark.of(resolve(schema, schema)).label, language):
        result.title = label
    elif language == "zh" and result.title.isascii() and result.top and not result.top.sensitive:
        # A skill's name is English, so its main field makes a better heading.
        fields = sorted(result.top.children, key=lambda n: not next(n.leaves()).fact.mark.key)
        result.title = next((n.label for n in fields if not n.label.isascii()), result.title)


def _title(reported: pb.ReportedTask, language: str) -> str:
    # Not the task's description: a model may have written that, and nothing has checked it.
    about = reported.skill_description.strip().partition("\n")[0].rstrip(".。")
    if language == language_of(about) == "zh" and len(about) <= _MAX_TITLE_LENGTH:
        return about
    task = reported.task
    return readable(task.skill or task.assignee or task.task_id)
