// A worker: node worker.js [HOST:PORT]
import grpc from "@grpc/grpc-js";
import { Health, WorkerService } from "./contracts.js";
import { InvalidInput, quote } from "./shipping.js";

const skills = new Map([[quote.info.name, quote]]);

function describe(_call, reply) {
  const infos = [...skills.values()].map((skill) => skill.info);
  reply(null, { worker: { name: "shipping", description: "Prices parcels", skills: infos } });
}

// Any number of progress messages, and then exactly one result.
async function execute(call) {
  const card = call.request.card ?? {};
  const stop = new AbortController();
  call.on("cancelled", () => stop.abort());
  const left = card.deadline ? toMilliseconds(card.deadline) - Date.now() : Infinity;
  if (left <= 0) stop.abort();
  const timer = setTimeout(() => stop.abort(), Math.max(1, Math.min(left, 2 ** 31 - 1)));

  const progress = (message) => call.write({ progress: { message } });
  const result = await attempt(card, { progress, signal: stop.signal });
  clearTimeout(timer);
  log(call, result.error?.code ?? result.status);
  if (!call.cancelled) call.write({ result });
  call.end();
}

// A skill's failure is a result, never a gRPC error.
async function attempt(card, context) {
  const skill = card.skill ? skills.get(card.skill) : quote;
  if (!skill) return failed("UNKNOWN_SKILL", `there is no skill ${card.skill}`);
  try {
    context.signal.throwIfAborted();
    const data = await skill.run(parseInput(card.inputJson), context);
    return { status: "RESULT_STATUS_SUCCEEDED", dataJson: JSON.stringify(data) };
  } catch (error) {
    if (error instanceof InvalidInput) return failed("INVALID_INPUT", error.message);
    if (context.signal.aborted) return failed("DEADLINE_EXCEEDED", "the task was stopped", true);
    return failed("SKILL_ERROR", String(error), true);
  }
}

function parseInput(text) {
  try {
    return JSON.parse(text || "{}") ?? {};
  } catch {
    throw new InvalidInput("input_json is not JSON");
  }
}

function failed(code, message, retryable = false) {
  const error = { code, message: message.slice(0, 1000), retryable };
  return { status: "RESULT_STATUS_FAILED", error };
}

function toMilliseconds({ seconds, nanos }) {
  return seconds * 1000 + nanos / 1e6;
}

// The run's trace arrives as a W3C traceparent. Send it on with any call that a skill makes.
function log(call, outcome) {
  const [traceparent = ""] = call.metadata.get("traceparent");
  const [, trace_id, parent_span_id] = traceparent.split("-");
  const [request_id] = call.metadata.get("x-request-id");
  console.log(JSON.stringify({ outcome, request_id, trace_id, parent_span_id }));
}

const server = new grpc.Server();
server.addService(WorkerService.service, { describe, execute });
server.addService(Health.service, { check: (_call, reply) => reply(null, { status: "SERVING" }) });

const listen = process.argv[2] ?? "127.0.0.1:7411";
server.bindAsync(listen, grpc.ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(JSON.stringify({ listening: port }));
});
// Tasks in flight may finish.
process.once("SIGTERM", () => server.tryShutdown(() => process.exit()));
