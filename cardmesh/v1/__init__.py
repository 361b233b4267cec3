"""The generated protobuf and gRPC stubs of the `cardmesh.v1` contracts."""
