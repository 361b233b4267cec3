"""The service in depot.proto, with gRPC's own reflection."""

import asyncio
from contextlib import asynccontextmanager

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_reflection.v1alpha import reflection, reflection_pb2

KEY = "depot-key-81"


class Depot:
    def __init__(self, descriptor_set):
        self.pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set.read_bytes()).file:
            self.pool.Add(file)
        self.calls = []
        self.reply = None
        """What Echo gives in place of its request."""

    def make(self, name, **fields):
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(name))(**fields)

    def count(self, boxes):
        return self.make("depot.v1.Count", boxes=boxes)

    async def CountBoxes(self, request, call):
        self.calls.append(request)
        self.metadata, self.seconds = dict(call.invocation_metadata()), call.time_remaining()
        if request.fail_with == "silence":
            try:
                await asyncio.Event().wait()
            finally:
                self.calls.append("stopped")
        if request.fail_with:
            await call.abort(grpc.StatusCode[request.fail_with], f"not with {KEY}")
        return self.count(request.shelf * 6)

    Clear = CountBoxes

    async def Echo(self, request, call):
        self.calls.append(request)
        return self.reply or request

    async def Walk(self, request, call):
        for boxes in range(request.shelf):
            yield self.count(boxes)
        await self.CountBoxes(request, call)

    async def Add(self, requests, call):
        return self.count(sum([each.boxes async for each in requests]))

    async def Double(self, requests, call):
        async for each in requests:
            yield self.count(each.boxes * 2)

    async def Now(self, request, call):
        return self.make("google.protobuf.Timestamp", seconds=86400)

    def handlers(self):
        for method in self.pool.FindServiceByName("depot.v1.Depot").methods:
            if function := getattr(self, method.name, None):
                sides = [
                    "stream" if streams else "unary"
                    for streams in (method.client_streaming, method.server_streaming)
                ]
                handler = getattr(grpc, "_".join([*sides, "rpc_method_handler"]))
                read = message_factory.GetMessageClass(method.input_type).FromString
                yield method.name, handler(function, read, lambda m: m.SerializeToString())


@asynccontextmanager
async def depot(descriptor_set, *, version="v1alpha", credentials=None, port=0):
    service, server = Depot(descriptor_set), grpc.aio.server()
    official = reflection.aio.ReflectionServicer(["depot.v1.Depot"], service.pool)

    async def reflect(requests, call):
        if dict(call.invocation_metadata()).get("authorization") != f"Bearer {KEY}":
            await call.abort(grpc.StatusCode.UNAUTHENTICATED, "who is it?")
        async for reply in official.ServerReflectionInfo(requests, call):
            yield reply.SerializeToString()

    read = reflection_pb2.ServerReflectionRequest.FromString
    services = {
        "depot.v1.Depot": dict(service.handlers()),
        f"grpc.reflection.{version}.ServerReflection": {
            "ServerReflectionInfo": grpc.stream_stream_rpc_method_handler(reflect, read)
        },
    }
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*each) for each in services.items()]
    )
    if credentials:
        port = server.add_secure_port(f"127.0.0.1:{port}", credentials)
    else:
        port = server.add_insecure_port(f"127.0.0.1:{port}")
    service.entry = {"address": f"127.0.0.1:{port}", "headers": {"Authorization": f"Bearer {KEY}"}}
    service.stop = lambda: server.stop(None)
    await server.start()
    try:
        yield service
    finally:
        await service.stop()
