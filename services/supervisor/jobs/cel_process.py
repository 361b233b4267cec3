"""The process that evaluates conditions: a JSON request on each line in, an answer on each out.

CEL limits a loop's steps, but not what each may cost, and a few steps can double a string forty
times. So the limits here are the operating system's. This file is run as a script.
"""

import json
import resource
import signal
import sys
from contextlib import suppress
from typing import Any

CPU_SECONDS = 2

_MEMORY_BYTES = 2 * 2**30
_CLEARER = {
    "INVALID_ARGUMENT: Applying SELECT to non-message type": "it reads a field of a null value",
    "NOT_FOUND: Key not found in map :": "there is no value for",
    "INTERNAL: Iteration budget exceeded [INTERNAL]": "its loops take 10,000 steps or more",
}


def _integer(text: str) -> int | float:
    return int(text) if -(2**63) <= int(text) < 2**63 else float(text)


def _holds(expression: str, variables: dict[str, Any], items: list[Any]) -> list[bool]:
    from cel_expr_python import cel

    # The item comes from a function, so that the other variables are converted only once.
    declared = cel.FunctionDecl("_item", [cel.Overload("_item", return_type=cel.Type.DYN)])
    env = cel.NewEnv(variables=dict.fromkeys(variables, cel.Type.DYN), functions=[declared])
    program = env.compile(f"[_item()].map(item, {expression}\n)[0]")
    next_item = cel.Function("_item", [], False, iter(items).__next__)
    activation = env.Activation(variables, [next_item])
    found = []
    for place in range(len(items)):
        value = program.eval(activation)
        if value.type() != cel.Type.BOOL:
            cause = (
                value.value() if value.type() == cel.Type.ERROR else "it is neither true nor false"
            )
            raise RuntimeError(f"{cause}, for the item at {place}" if len(items) > 1 else cause)
        found.append(value.value())
    return found


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends when its input does.
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin.buffer:
        request = json.loads(line, parse_int=_integer)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            answer: object = _holds(*request)
        except RuntimeError as error:
            said = str(error)[:300]
            for theirs, ours in _CLEARER.items():
                said = said.replace(theirs, ours)
            answer = said
        except MemoryError:
            answer = "it needs too much memory"
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
