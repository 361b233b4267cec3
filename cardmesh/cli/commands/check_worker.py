"""`check-worker`: a running worker, in any language, against the contract."""

import asyncio
from collections import Counter
from contextlib import aclosing
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from cardmesh.cli import options, terminal
from cardmesh.cli.conformance import CheckResult
from cardmesh.cli.conformance import check_worker as results_of
from cardmesh.cli.exits import BadInput, Status
from cardmesh.schema import payloads
from cardmesh.transport import rpc

_STYLES = {"passed": "green", "failed": "bold red", "untested": "yellow"}


def check_worker(
    address: Annotated[str, Argument(metavar="ADDRESS", help="The worker's gRPC address.")],
    samples: Annotated[
        list[str] | None,
        Option("--sample", metavar="SKILL=JSON", help="An input for a skill. May be repeated."),
    ] = None,
    timeout: Annotated[float, Option(min=0.1, max=86400, help="Seconds for each call.")] = 30,
    as_json: options.Json = False,
) -> Status:
    """Test a running worker against the contract: schemas, errors, deadlines, cancellation, health.

    It runs each skill on a sample, but never one that has side effects or needs approval.
    """
    inputs = dict(map(_sample, samples or ()))

    async def check() -> list[CheckResult]:
        found = []
        async with aclosing(rpc.Channels()) as channels:
            async for each in results_of(channels.to(address), inputs, timeout):
                found.append(each)
                if not as_json:
                    verdict = (f"{each.verdict:<10}", _STYLES[each.verdict])
                    terminal.say(verdict, (each.check, "bold"), f": {each.detail}")
        return found

    results = asyncio.run(check())
    counts = Counter(result.verdict for result in results)
    if as_json:
        terminal.print_json([asdict(result) for result in results])
    else:
        terminal.say(", ".join(f"{number} {verdict}" for verdict, number in counts.items()))
    return Status.FAILED if counts["failed"] else Status.SUCCEEDED


def _sample(pair: str) -> tuple[str, str]:
    skill, equals, text = pair.partition("=")
    try:
        if not equals:
            raise ValueError("it has no '='")
        return skill, payloads.dumps(payloads.load_object(text))
    except ValueError as error:
        raise BadInput(f"--sample {skill}: {error}; write it like 'NAME={{\"n\": 1}}'") from None
