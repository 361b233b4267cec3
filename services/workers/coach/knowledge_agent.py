"""The specialist for training theory."""

from cardmesh import Context, Worker

from . import examples
from .research import research
from .results import TrainingAnswer

worker = Worker("knowledge_agent", "Explains the theory of running training")


async def _passages_alone(ctx: Context) -> TrainingAnswer:
    return TrainingAnswer(**dict((await research("training", ctx, with_model=False)).answer))


@worker.skill(examples=examples.KNOWLEDGE, fallback=_passages_alone)
async def explain_training(ctx: Context) -> TrainingAnswer:
    """Explains a concept, method or principle of running, from the library."""
    return TrainingAnswer(**dict((await research("training", ctx, with_model=True)).answer))
