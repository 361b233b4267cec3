"""The checks. Each returns what it saw, or raises Broken or Untested."""

from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import grpc
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from cardmesh import v1 as pb
from cardmesh.cli.conformance.probe import Broken, Execution, Probe, SampleTask, Untested
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError, clip
from cardmesh.schema import payloads
from cardmesh.schema.dialects import check_schema, dialect_of
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import properties, resolve
from cardmesh.transport.errors import error_from

_PROMPT_SECONDS = 1
"""Work that ends sooner than this may have ended before the worker looked at the clock."""
_ARRIVAL_SECONDS = 0.1
"""A call that is cancelled sooner than this may never have reached the worker."""
_NO_SAMPLE = "no skill that may be run gave a result; give an input with --sample SKILL=JSON"
_AFTER_DESCRIPTION = (
    "schemas",
    "output",
    "malformed input",
    "wrong input",
    "unknown skill",
    "prepare",
    "deadline",
    "cancellation",
)

Results = dict[SampleTask, Execution]


@dataclass(frozen=True)
class CheckResult:
    check: str
    verdict: Literal["passed", "failed", "untested"]
    detail: str


async def check_worker(
    channel: grpc.aio.Channel, samples: Mapping[str, str], timeout: float
) -> AsyncIterator[CheckResult]:
    """Makes every check in turn. `samples` are inputs as JSON, by skill.

    No skill that has side effects or needs approval is ever run.
    """
    probe = Probe(channel, timeout)
    yield await _checked("health", _health(probe))
    yield (described := await _checked("description", _description(probe)))
    if described.verdict != "passed":
        for check in _AFTER_DESCRIPTION:
            yield CheckResult(check, "untested", "it needs the worker's description")
        return
    names = [skill.name for skill in probe.worker.skills]
    if unknown := sorted(samples.keys() - set(names)):
        message = f"--sample: the worker has no skill {unknown[0]!r}; {suggest(unknown[0], names)}"
        raise CardmeshError(message, reason="UNKNOWN_SKILL")

    runnable, results = [], Results()
    for skill in probe.worker.skills:
        yield (schemas := await _checked(f"schemas of {skill.name}", _schemas(skill)))
        check = f"output of {skill.name}"
        if skill.name in probe.guarded:
            yield CheckResult(check, "untested", "it has side effects or needs approval")
        elif schemas.verdict != "passed":
            yield CheckResult(check, "untested", "it needs valid schemas")
        else:
            runnable.append(skill)
            task = _sample(skill, samples)
            yield await _checked(check, _output(probe, skill, task, results))
    yield await _checked("malformed input", _malformed_input(probe, runnable))
    yield await _checked("wrong input", _wrong_input(probe, runnable, samples))
    yield await _checked("unknown skill", _unknown_skill(probe))
    yield await _checked("prepare", _prepare(probe, results))
    yield await _checked("deadline", _deadline(probe, results))
    yield await _checked("cancellation", _cancellation(probe, results))


async def _checked(check: str, making: Awaitable[str]) -> CheckResult:
    try:
        return CheckResult(check, "passed", await making)
    except Untested as reason:
        return CheckResult(check, "untested", str(reason))
    except Broken as fault:
        return CheckResult(check, "failed", str(fault))
    except grpc.aio.AioRpcError as failure:
        cause = clip(str(error_from(failure, "the worker")), 300)
        return CheckResult(
            check, "failed", f"the call ended with gRPC {failure.code().name}: {cause}"
        )


async def _health(probe: Probe) -> str:
    if (status := await probe.health()) != "SERVING":
        raise Broken(f"grpc.health.v1 says {status}")
    return "grpc.health.v1 says SERVING"


async def _description(probe: Probe) -> str:
    await probe.describe()
    names = [skill.name for skill in probe.worker.skills]
    if not names:
        raise Broken("the worker lists no skills")
    if "" in names or len(set(names)) < len(names):
        raise Broken(f"each skill needs a name of its own, and they are called {names}")
    for skill in probe.worker.skills:
        if skill.timeout_seconds < 0 or skill.retries < 0:
            raise Broken(f"{skill.name} has a negative timeout or number of retries")
    return f"skills: {', '.join(names)}"


async def _schemas(skill: pb.SkillInfo) -> str:
    for side, text in (("input", skill.input_schema_json), ("output", skill.output_schema_json)):
        try:
            schema = payloads.load_object(text)
            check_schema(schema)
            dialect = specification_with(dialect_of(schema).META_SCHEMA["$schema"])
            resource = dialect.create_resource(schema)
            _follow_references(resource, Registry[Any]().resolver_with_root(resource))
        except ValueError as error:
            raise Broken(f"the {side} schema is not JSON Schema: {clip(str(error))}") from None
        except Unresolvable as error:
            raise Broken(f"the {side} schema refers to {error.ref}, which is not in it") from None
        if side == "input" and resolve(schema, schema).get("type", "object") != "object":
            raise Broken("the input schema must be that of an object")
    return "both are JSON Schema"


def _follow_references(resource: Any, resolver: Any) -> None:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        resolver.lookup(resource.contents["$ref"])
    for inner in resource.subresources():
        _follow_references(inner, resolver.in_subresource(inner))


def _sample(skill: pb.SkillInfo, samples: Mapping[str, str]) -> SampleTask:
    if skill.name in samples:
        return SampleTask(skill.name, samples[skill.name])
    if examples := payloads.load_object(skill.input_schema_json).get("examples"):
        return SampleTask(skill.name, payloads.dumps(examples[0]))
    return SampleTask(skill.name, goal=skill.examples[0] if skill.examples else "")


async def _output(probe: Probe, skill: pb.SkillInfo, task: SampleTask, results: Results) -> str:
    attempt = await probe.execute(task)
    if not attempt.has_data:
        advice = f"give an input with --sample {skill.name}=JSON"
        raise Untested(f"its sample ended as {attempt.ending}; {advice}")
    try:
        data = payloads.load_result(attempt.result.data_json)
    except ValueError as error:
        raise Broken(f"data_json is not JSON: {error}") from None
    if found := problems(data, payloads.load_object(skill.output_schema_json), is_result=True):
        raise Broken(f"the output does not fit its schema: {'; '.join(found)}")
    results[task] = attempt
    return "one result, which fits the schema"


async def _malformed_input(probe: Probe, skills: list[pb.SkillInfo]) -> str:
    if not skills:
        raise Untested("there is no skill that may be run")
    for skill in skills:
        await _refused(probe, SampleTask(skill.name, '{"cut short'), "input that is not JSON")
    return "input that is not JSON gives a failed result"


async def _wrong_input(probe: Probe, skills: list[pb.SkillInfo], samples: Mapping[str, str]) -> str:
    tasks = [task for skill in skills if (task := next(_mistyped(skill, samples), None))]
    if not tasks:
        raise Untested("no skill that may be run has a typed input")
    for task in tasks:
        attempt = await probe.execute(task)
        if attempt.has_data:
            raise Broken(f"{task.skill} gave a result for {clip(task.input_json, 200)}")
        if attempt.result.error.retryable:
            raise Broken(f"{task.skill} calls an input of the wrong type worth retrying")
    return "a value of the wrong type gives no result"


def _mistyped(skill: pb.SkillInfo, samples: Mapping[str, str]) -> Iterator[SampleTask]:
    sample = _sample(skill, samples)
    valid = payloads.loads(sample.input_json)
    for name, field in properties(payloads.load_object(skill.input_schema_json)).items():
        if isinstance(valid, dict) and isinstance(kind := field.get("type"), str):
            wrong = {name: "wrong" if kind == "object" else {"wrong": True}}
            yield SampleTask(skill.name, payloads.dumps(valid | wrong), sample.goal)


async def _unknown_skill(probe: Probe) -> str:
    await _refused(probe, SampleTask("no_such_skill_in_any_worker"), "a skill that does not exist")
    return "it gives a failed result"


async def _refused(probe: Probe, task: SampleTask, what: str) -> None:
    attempt = await probe.execute(task)
    if attempt.result.status not in (pb.RESULT_STATUS_FAILED, pb.RESULT_STATUS_DECLINED):
        raise Broken(f"{task.skill}: {what} must fail, and it ended as {attempt.ending}")
    if attempt.result.error.retryable:
        raise Broken(f"{task.skill}: {what} is called worth retrying")


async def _prepare(probe: Probe, results: Results) -> str:
    task, _ = _slowest(results)
    try:
        result = await probe.prepare(task)
    except grpc.aio.AioRpcError as failure:
        if failure.code() != grpc.StatusCode.UNIMPLEMENTED:
            raise
        if filling := [t.skill for t, a in results.items() if a.result.filled_json.strip("{} ")]:
            raise Broken(f"it is unimplemented, though {filling[0]} fills in its input") from None
        return "unimplemented, which is allowed"
    if result.data_json:
        raise Broken("it returned data, so it ran the skill")
    if result.status != pb.RESULT_STATUS_SUCCEEDED:
        raise Broken(f"it refused an input that Execute took for {task.skill}")
    try:
        payloads.load_object(result.filled_json)
    except ValueError as error:
        raise Broken(f"filled_json: {error}") from None
    return "it gives the input, and no data"


async def _deadline(probe: Probe, results: Results) -> str:
    task, usual = _slowest(results)
    attempt = await probe.execute(task, overdue=True)
    if not attempt.has_data:
        return "a task past its deadline is given up"
    if min(usual.seconds, attempt.seconds) < _PROMPT_SECONDS:
        raise Untested(f"{task.skill} ends too soon to tell; give a slower input with --sample")
    raise Broken(f"{task.skill} worked {attempt.seconds:.1f} s on a task past its deadline")


async def _cancellation(probe: Probe, results: Results) -> str:
    task, usual = _slowest(results)
    if not await probe.interrupt(task, max(usual.seconds / 2, _ARRIVAL_SECONDS)):
        raise Untested(f"{task.skill} ends too soon to cancel; give a slower input with --sample")
    if not (again := await probe.execute(task)).has_data:
        raise Broken(f"after a cancelled call, the same task ended as {again.ending}")
    return "it serves on after a cancelled call (whether the work stopped cannot be seen from here)"


def _slowest(results: Results) -> tuple[SampleTask, Execution]:
    if not results:
        raise Untested(_NO_SAMPLE)
    return max(results.items(), key=lambda item: item[1].seconds)
