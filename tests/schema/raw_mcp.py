"""An MCP server with no SDK, which writes what servers in other languages do."""

import json
import sys

POINT = {"type": "array", "items": [{"type": "number"}, {"type": "string"}]}
TOOLS = {
    "locate": {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"at": {"$ref": "#/definitions/point"}},
        "definitions": {"point": POINT | {"additionalItems": False}},
    },
    "broken": {"properties": {"a": {"type": "text"}}},
    "measure": {},
    "print": {},
}
MEAN = {"type": "object", "properties": {"mean": {"type": "number"}}}


def answer(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "raw", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": about | {"protocolVersion": params["protocolVersion"]}}
    if method == "tools/list":
        tools = {n: {"name": n, "inputSchema": s | {"type": "object"}} for n, s in TOOLS.items()}
        tools["measure"]["outputSchema"] = MEAN
        return {"result": {"tools": list(tools.values())}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "no such method"}}
    if params["name"] == "measure":
        return {"result": {"content": [], "structuredContent": {"mean": float("nan")}}}
    text = '{"mean": -Infinity}' if params["name"] == "print" else json.dumps(params["arguments"])
    return {"result": {"content": [{"type": "text", "text": text}]}}


if __name__ == "__main__":
    for line in sys.stdin:
        if "id" in (message := json.loads(line)):
            reply = answer(message["method"], message.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
