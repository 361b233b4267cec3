"""A model that says what it is told to, and complains if it is asked more or less than that."""

import json
import re
import select
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from cardmesh.models.prompting import tool_name

_WORD = re.compile(r"[\u3400-\u9fff]{1,4}|\s*[^\s\u3400-\u9fff]+|\s+")


@dataclass(frozen=True)
class Reply:
    """A reply that is more than text."""

    text: str = ""
    _: KW_ONLY
    tasks: Sequence[tuple[str, Mapping[str, Any]]] | None = None
    """A team's decision, given in whatever form it is asked for: each "worker.skill" and its
    input. With an empty list the model calls no skill, and `text` is its own answer."""
    tool_calls: Sequence[tuple[str, Mapping[str, Any]]] = ()
    """Each a tool's name and its arguments."""
    status: int = 200
    """With an HTTP error here, `text` is the error's message."""
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0
    """Seconds before the reply is sent. The caller may hang up meanwhile."""
    word_delay: float = 0
    """Seconds between the words of the text, if the caller asks for a stream."""


Answer = str | Mapping[str, Any] | Reply
Line = Answer | Callable[[dict[str, Any]], Answer]


class ScriptedModel:
    """An OpenAI-compatible server on loopback, so that it also serves other processes.

    Each call takes the next line of the script: text, a mapping (sent as JSON), a Reply, or a
    function from the request's body to one of those. `then` answers every call after the script.
    Leaving the `with` block fails if a line was left over or a call found none.
    """

    name = "openai:scripted"

    def __init__(self, *script: Line, then: Line | None = None) -> None:
        self.requests: list[dict[str, Any]] = []
        """The body of every call so far."""
        self.input_tokens = 0
        self.output_tokens = 0
        self.called = threading.Event()
        self.hung_up = threading.Event()
        """Set once a caller has dropped a call before its reply."""
        self._script = deque(script)
        self._then = then
        self._faults: list[str] = []
        self._lock = threading.Lock()
        self._closing = False

    @property
    def base_url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def settings(self) -> dict[str, Any]:
        """This model, as a mesh file or a Worker names one."""
        return {"name": self.name, "base_url": self.base_url, "api_key": "scripted"}

    @property
    def env(self) -> dict[str, str]:
        """The variables that make this the default model."""
        return {"CARDMESH_MODEL": self.name, "CARDMESH_MODEL_BASE_URL": self.base_url}

    def __enter__(self) -> Self:
        self._server = _HttpServer(("127.0.0.1", 0), _RequestHandler)
        self._server.model = self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._closing = True
        self._server.shutdown()
        self._server.server_close()
        if self._script:
            self._faults.append(f"{len(self._script)} scripted replies were never asked for")
        if self._faults and kind is None:
            raise AssertionError("; ".join(self._faults))

    def _answer(self, request: dict[str, Any]) -> Reply:
        with self._lock:
            self.requests.append(request)
            line = self._script.popleft() if self._script else self._then
        self.called.set()
        try:
            if line is None:
                raise LookupError(f"no reply for {str(request['messages'][-1])[:300]}")
            answer = line(request) if callable(line) else line
        except Exception as error:
            self._faults.append(f"call {len(self.requests)}: {error!r}")
            return Reply("the script has no reply for this call", status=400)
        if isinstance(answer, Reply):
            return answer if answer.tasks is None else _decision(answer, request)
        return Reply(answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False))

    def _completion(self, request: dict[str, Any], reply: Reply) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": reply.text}
        if reply.tool_calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{time.monotonic_ns():x}_{number}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for number, (name, arguments) in enumerate(reply.tool_calls)
            ]
        sent = _tokens([request["messages"], request.get("tools", "")])
        received = _tokens([reply.text, list(reply.tool_calls)])
        with self._lock:
            self.input_tokens += sent
            self.output_tokens += received
        ending = "tool_calls" if reply.tool_calls else "stop"
        return {
            "id": f"scripted-{time.monotonic_ns():x}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {
                "prompt_tokens": sent,
                "completion_tokens": received,
                "total_tokens": sent + received,
            },
        }


def _decision(reply: Reply, request: dict[str, Any]) -> Reply:
    tasks = reply.tasks or ()
    text = reply.text or ("" if tasks else "Done.")
    if offered := {tool["function"]["name"] for tool in request.get("tools", ())}:
        calls = [
            (hashed if (hashed := tool_name(key, distinct=True)) in offered else tool_name(key), of)
            for key, of in tasks
        ]
        return replace(reply, text=text, tool_calls=[*calls, *reply.tool_calls])
    form = {"tasks": [{"skill": key, "input": values} for key, values in tasks], "answer": text}
    return replace(reply, text=json.dumps(form, ensure_ascii=False))


def _chunks(completion: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The completion as a stream: its words, its tool calls, and then its ending."""
    [choice], usage = completion.pop("choices"), completion.pop("usage")
    words = _WORD.findall(choice["message"]["content"])
    calls = enumerate(choice["message"].get("tool_calls", ()))
    deltas: list[dict[str, Any]] = [{"content": word} for word in words]
    deltas += [{"tool_calls": [call | {"index": index}]} for index, call in calls]
    chunk = completion | {"object": "chat.completion.chunk"}
    for delta in deltas:
        yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    last = {"index": 0, "delta": {"role": "assistant"}, "finish_reason": choice["finish_reason"]}
    yield chunk | {"choices": [last], "usage": usage}


def _tokens(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode()) // 4 + 1


class _HttpServer(ThreadingHTTPServer):
    model: ScriptedModel
    request_queue_size = 256


class _RequestHandler(BaseHTTPRequestHandler):
    server: _HttpServer
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = model._answer(request)
        with suppress(ConnectionError):
            self._pause(reply.delay)
            if reply.status != 200:
                self._send(reply, {"error": {"message": reply.text, "type": "scripted"}})
            elif request.get("stream"):
                self._stream(reply, model._completion(request, reply))
            else:
                self._send(reply, model._completion(request, reply))

    def _pause(self, seconds: float) -> None:
        model, due = self.server.model, time.monotonic() + seconds
        while (left := due - time.monotonic()) > 0 and not model._closing:
            if select.select([self.connection], [], [], min(left, 0.05))[0]:
                model.hung_up.set()
                raise ConnectionError

    def _begin(self, reply: Reply, headers: Mapping[str, str]) -> None:
        self.send_response(reply.status)
        for key, value in {**headers, **reply.headers}.items():
            self.send_header(key, value)
        self.end_headers()

    def _send(self, reply: Reply, content: dict[str, Any]) -> None:
        body = json.dumps(content).encode()
        self._begin(reply, {"Content-Type": "application/json", "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _stream(self, reply: Reply, completion: dict[str, Any]) -> None:
        self._begin(reply, {"Content-Type": "text/event-stream"})
        for chunk in _chunks(completion):
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
            if chunk["choices"][0]["delta"].get("content"):
                self._pause(reply.word_delay)
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps test output quiet."""
