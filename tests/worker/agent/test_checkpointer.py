from langgraph.checkpoint.conformance import checkpointer_test, validate

from cardmesh import v1 as pb
from cardmesh.transport.logs import Log
from cardmesh.worker.agent.checkpointer import Checkpointer


class Store:
    def __init__(self):
        self.entries = []

    async def read_log(self, name):
        return self.entries[:]

    async def append_log(self, request):
        assert request.position == len(self.entries)
        self.entries += request.entries


class Reopened(Checkpointer):
    """Answers from the store alone, as another replica would."""

    async def aget_tuple(self, config):
        await self.save()
        return await (await Checkpointer.open(Log(self._log._store, pb.LogName()))).aget_tuple(
            config
        )


async def test_the_checkpointer_passes_langgraphs_conformance_suite():
    @checkpointer_test(name="cardmesh")
    async def checkpointer():
        yield await Reopened.open(Log(Store(), pb.LogName()))

    report = await validate(checkpointer)
    assert report.passed_all_base() and report.passed_all(), report.to_dict()
