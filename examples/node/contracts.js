// The services, loaded from the .proto files as the program starts. Nothing is generated.
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const includeDirs = [".", "../../protos"].map((at) => fileURLToPath(new URL(at, import.meta.url)));
const packages = grpc.loadPackageDefinition(
  protoLoader.loadSync(
    ["cardmesh/v1/supervisor.proto", "cardmesh/v1/worker.proto", "health.proto"],
    { includeDirs, enums: String, longs: Number, defaults: true },
  ),
);

export const { SupervisorService, WorkerService } = packages.cardmesh.v1;
export const { Health } = packages.grpc.health.v1;
