// A backend that asks a team and prints its report: node backend.js GRAMS
import { randomBytes, randomUUID } from "node:crypto";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { SupervisorService } from "./contracts.js";

const { CARDMESH_ADDRESS = "127.0.0.1:7400", CARDMESH_API_KEY } = process.env;
const supervisor = new SupervisorService(CARDMESH_ADDRESS, grpc.credentials.createInsecure());
const createRun = promisify(supervisor.createRun.bind(supervisor));

// A real backend passes on the traceparent of the request that it is serving.
const [traceId, spanId] = [16, 8].map((size) => randomBytes(size).toString("hex"));
const metadata = new grpc.Metadata();
metadata.set("traceparent", `00-${traceId}-${spanId}-01`);
if (CARDMESH_API_KEY) metadata.set("authorization", `Bearer ${CARDMESH_API_KEY}`);

const request = {
  // The idempotency key: sending the same request again returns the same run.
  requestId: randomUUID(),
  team: "store",
  goal: "How much is it to ship this parcel?",
  inputJson: JSON.stringify({ grams: Number(process.argv[2] ?? 1200) }),
  wait: true,
};
console.error(JSON.stringify({ request_id: request.requestId, trace_id: traceId, span_id: spanId }));

try {
  const { run } = await createRun(request, metadata, { deadline: Date.now() + 120_000 });
  // A run that fails is not a gRPC error.
  if (run.state !== "RUN_STATE_SUCCEEDED") {
    console.error(run.state, run.error?.message ?? "");
    process.exitCode = 1;
  }
  console.log(run.report?.markdown ?? "");
} catch (error) {
  console.error(`The supervisor at ${CARDMESH_ADDRESS}: ${error.message}`);
  process.exitCode = 1;
} finally {
  supervisor.close();
}
