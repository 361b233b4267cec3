"""Loopback servers that answer in each provider's documented shapes, and refuse what it refuses."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cardmesh.config import ModelSettings
from cardmesh.models import Model

KEY = "dummy-0123456789abcdefghijklmnopqrstuv"


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    ending: str = ""
    """In the provider's own word; by default, the ordinary one."""
    usage: dict = field(default_factory=dict)


@dataclass
class Refuse:
    status: int
    message: str = "no"
    fields: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


HANG = object()


class Broken(Exception):
    """The request breaks one of the provider's rules."""


def need(condition, rule):
    if not condition:
        raise Broken(rule)


def schemas_in(schema):
    if isinstance(schema, dict):
        yield schema
        inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for each in (*inner, *schema.get("anyOf", ()), schema.get("items")):
            yield from schemas_in(each)


def check_root(schema):
    need(schema.get("type") == "object", "the schema must be of type object")
    need(not schema.keys() & {"anyOf", "oneOf", "allOf"}, "no composition at the top level")


def check_strict(schema, limits=()):
    known = {"type", "properties", "required", "additionalProperties", "items", "anyOf", "enum"}
    known |= {"const", "format", "description", "title", "pattern", "$ref", "$defs", *limits}
    for node in schemas_in(schema):
        need(node.keys() <= known, f"{node.keys() - known} is not permitted")
        need(node.keys() & {"type", "anyOf", "$ref"}, "a schema must have a type")
        if node.get("type") == "object":
            need(node.get("additionalProperties") is False, "additionalProperties must be false")


class StandIn:
    """Answers with each line of `script` in turn, and then with the last for ever."""

    name = path = ""
    suffix = ""
    extra = ()

    def __init__(self):
        self.script = [Say("ok")]
        self.requests, self.paths, self.headers, self.broken = [], [], [], []
        self.called = threading.Event()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.suffix}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **more):
        given = {"name": self.name, "base_url": self.url, "api_key": KEY, **dict(self.extra)}
        return ModelSettings(**given | more)

    def model(self, *script, **settings):
        self.script = list(script) or self.script
        return Model(self.settings(**settings))

    def answer(self, path, request):
        self.requests.append(request)
        self.paths.append(path)
        if "embed" not in path.lower():
            if path.partition("?")[0] != self.path:
                return Refuse(404)
            try:
                self.check(request)
            except Broken as rule:
                self.broken.append(str(rule))
                return Refuse(400, str(rule))
        line = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        self.called.set()
        return line(request) if callable(line) else line

    def error(self, refusal):
        about = {"message": refusal.message, "type": "invalid_request_error", "code": None}
        return {"error": about | refusal.fields}


class OpenAI(StandIn):
    name, suffix, path = "openai:gpt-4o-mini", "/v1", "/v1/chat/completions"

    def tools(self, request):
        return [tool["function"] for tool in request.get("tools", ())]

    def format(self, request):
        return request.get("response_format", {}).get("json_schema")

    def schema(self, request):
        return (self.format(request) or {}).get("schema")

    def check(self, request):
        self.check_messages(request)
        need("tool_choice" not in request, "a tool choice was forced")
        for each in filter(None, [*self.tools(request), self.format(request)]):
            check_root(schema := each.get("parameters") or each["schema"])
            for node in schemas_in(schema):
                need(node.get("type") != "array" or "items" in node, "array schema missing items")
                if each.get("strict") and node.get("type") == "object":
                    need(set(node["required"]) == set(node["properties"]), "all must be required")
            if each.get("strict"):
                check_strict(schema, {"minimum", "maximum", "minItems", "maxItems"})

    def check_messages(self, request):
        messages = request["messages"]
        calls = [call["id"] for message in messages for call in message.get("tool_calls", ())]
        need(calls == [m["tool_call_id"] for m in messages if m["role"] == "tool"], "unanswered")

    def reply(self, say):
        message = {"role": "assistant", "content": say.text or None}
        if say.ending == "refusal":
            message |= {"content": None, "refusal": say.text}
        if say.calls:
            message["tool_calls"] = [
                {"id": "c", "type": "function", "function": {"name": n, "arguments": json.dumps(a)}}
                for n, a in say.calls
            ]
        ending = say.ending.replace("refusal", "") or ("tool_calls" if say.calls else "stop")
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": "gpt-4o-mini",
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
        }

    def vectors(self, request):
        data = [{"index": n, "embedding": [1.0, 0.0]} for n in range(len(request["input"]))]
        return {"object": "list", "data": data}


class Azure(OpenAI):
    name, suffix = "azure_openai:gpt-4o-mini", ""
    path = "/openai/deployments/gpt-4o-mini/chat/completions"
    extra = (("api_version", "2024-10-21"),)


class Responses(OpenAI):
    path, extra = "/v1/responses", (("use_responses_api", True),)

    def tools(self, request):
        return request.get("tools", [])

    def format(self, request):
        return request.get("text", {}).get("format")

    def check_messages(self, request):
        need("response_format" not in request, "response_format has moved to text.format")
        need(all("strict" in tool for tool in self.tools(request)), "strict would be the default")
        calls, results = (
            [item["call_id"] for item in request["input"] if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        need(calls == results, "no tool output found for a function call")

    def reply(self, say):
        part = {"type": "output_text", "text": say.text, "annotations": []}
        if say.ending == "refusal":
            part = {"type": "refusal", "refusal": say.text}
        output = [{"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}]
        output += [
            {"type": "function_call", "call_id": "c", "name": name, "arguments": json.dumps(args)}
            for name, args in say.calls
        ]
        whole = say.ending in ("", "refusal")
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": "gpt-4o-mini",
            "status": "completed" if whole else "incomplete",
            "incomplete_details": None if whole else {"reason": say.ending},
            "output": output,
            "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
        }


class Anthropic(StandIn):
    name, path = "anthropic:claude-sonnet-4-6", "/v1/messages"

    def tools(self, request):
        return [tool | {"parameters": tool["input_schema"]} for tool in request.get("tools", ())]

    def schema(self, request):
        return request.get("output_config", {}).get("format", {}).get("schema")

    def check(self, request):
        need("tool_choice" not in request, "a tool choice was forced")
        for message in request["messages"]:
            content = message["content"]
            blocks = [{"text": content}] if isinstance(content, str) else content
            need(blocks and all(b.get("text") != "" for b in blocks), "text must be non-empty")
        for tool in self.tools(request):
            check_root(tool["parameters"])
        strict = [tool["parameters"] for tool in self.tools(request) if tool.get("strict")]
        need(len(strict) <= 20, "too many strict tools")
        for schema in filter(None, [*strict, self.schema(request)]):
            check_strict(schema, {"default"})

    def reply(self, say):
        content = [{"type": "text", "text": say.text}] if say.text else []
        content += [{"type": "tool_use", "id": "t", "name": n, "input": a} for n, a in say.calls]
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "claude-sonnet-4-6",
            "content": content,
            "stop_reason": say.ending or ("tool_use" if say.calls else "end_turn"),
            "usage": {"input_tokens": 10, "output_tokens": 5} | say.usage,
        }

    def error(self, refusal):
        about = {"type": "invalid_request_error", "message": refusal.message}
        return {"type": "error", "error": about}


class Bedrock(Anthropic):
    name = "bedrock_converse:us.anthropic.claude-sonnet-4-6"
    path = "/model/us.anthropic.claude-sonnet-4-6/converse"
    extra = (("region_name", "us-east-1"), ("api_key", None))  # A key would need HTTPS.

    def tools(self, request):
        specs = [tool["toolSpec"] for tool in request.get("toolConfig", {}).get("tools", ())]
        return [spec | {"parameters": spec["inputSchema"]["json"]} for spec in specs]

    def schema(self, request):
        wanted = request.get("outputConfig", {}).get("textFormat")
        return wanted and json.loads(wanted["structure"]["jsonSchema"]["schema"])

    def check(self, request):
        need("toolChoice" not in request.get("toolConfig", {}), "a tool choice was forced")
        super().check(request)

    def reply(self, say):
        content = [{"text": say.text}] if say.text else []
        content += [{"toolUse": {"toolUseId": "t", "name": n, "input": a}} for n, a in say.calls]
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": say.ending or ("tool_use" if say.calls else "end_turn"),
            "usage": {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15} | say.usage,
            "metrics": {"latencyMs": 1},
        }

    def error(self, refusal):
        kinds = {400: "Validation", 403: "AccessDenied", 404: "ResourceNotFound", 429: "Throttling"}
        kind = kinds.get(refusal.status, "InternalServer")
        return {"__type": f"{kind}Exception", "message": refusal.message} | refusal.fields

    def vectors(self, request):
        return {"embedding": [1.0, 0.0]}


class Google(StandIn):
    name, path = "google_genai:gemini-2.0-flash", "/v1beta/models/gemini-2.0-flash:generateContent"

    def tools(self, request):
        return [
            each
            | {"parameters": each.get("parametersJsonSchema") or each["parameters_json_schema"]}
            for tool in request.get("tools", ())
            for each in tool["functionDeclarations"]
        ]

    def schema(self, request):
        return request.get("generationConfig", {}).get("responseJsonSchema")

    def check(self, request):
        need("toolConfig" not in request, "a tool choice was forced")
        parts = [part for content in request["contents"] for part in content["parts"]]
        need(all(part and part.get("text") != "" for part in parts), "a part must have data")
        calls, results = (
            [part[kind]["name"] for part in parts if kind in part]
            for kind in ("functionCall", "functionResponse")
        )
        need(calls == results, "function responses must match the calls")
        for schema in [*(tool["parameters"] for tool in self.tools(request)), self.schema(request)]:
            need(all("const" not in node for node in schemas_in(schema)), "const is not supported")

    def reply(self, say):
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
        if say.ending == "blocked":
            return {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": usage}
        parts = [{"text": say.text}] if say.text else []
        parts += [{"functionCall": {"name": name, "args": args}} for name, args in say.calls]
        content = {"role": "model", "parts": parts}
        candidate = {"content": content, "finishReason": say.ending or "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage}

    def error(self, refusal):
        status = {400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED"}.get(refusal.status, "UNKNOWN")
        about = {"code": refusal.status, "message": refusal.message, "status": status}
        return {"error": about | refusal.fields}

    def vectors(self, request):
        return {"embeddings": [{"values": [1.0, 0.0]} for _ in request["requests"]]}


class Ollama(StandIn):
    name, path = "ollama:small", "/api/chat"

    def __init__(self):
        super().__init__()
        self.shows = [{"capabilities": ["completion", "tools"], "model_info": {}}]

    def answer(self, path, request):
        if path == "/api/show":
            self.called.set()
            return self.shows.pop(0) if len(self.shows) > 1 else self.shows[0]
        return super().answer(path, request)

    def tools(self, request):
        return [tool["function"] for tool in request.get("tools") or ()]

    def schema(self, request):
        return request.get("format")

    def check(self, request):
        for message in request["messages"]:
            for call in message.get("tool_calls", ()):
                need(isinstance(call["function"]["arguments"], dict), "arguments are an object")

    def reply(self, say):
        calls = [{"function": {"name": name, "arguments": args}} for name, args in say.calls]
        return {
            "model": "small",
            "message": {"role": "assistant", "content": say.text, "tool_calls": calls},
            "done": True,
            "done_reason": say.ending or "stop",
            "prompt_eval_count": 10,
            "eval_count": 5,
        }

    def error(self, refusal):
        return {"error": refusal.message}

    def vectors(self, request):
        return {"embeddings": [[1.0, 0.0] for _ in request["input"]]}


ALL = [OpenAI, Responses, Azure, Anthropic, Bedrock, Google, Ollama]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        standin = self.server.standin
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        standin.headers.append(self.headers)
        body, status, headers = standin.answer(self.path, request), 200, {}
        if body is HANG:
            standin._closing.wait()
            return
        if isinstance(body, Refuse):
            body, status, headers = standin.error(body), body.status, body.headers
        elif isinstance(body, Say):
            body = standin.vectors(request) if "embed" in self.path.lower() else standin.reply(body)
        data = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            for name, value in {"Content-Length": str(len(data)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        """Keeps test output quiet."""
