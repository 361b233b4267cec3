"""The Worker that users define their skills on."""

import hashlib
import inspect
import os
import string
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar, Unpack, overload
from urllib.parse import quote

from pydantic import BaseModel

from cardmesh import v1 as pb
from cardmesh.config import ModelSettings
from cardmesh.worker.agent import TEXT_SCHEMA, AgentTask, agent_function
from cardmesh.worker.skill import Skill, SkillOptions

Function = TypeVar("Function", bound=Callable[..., Any])
Lifespan = Callable[[], AbstractAsyncContextManager[Any] | AbstractContextManager[Any]]


class Worker:
    """An agent with typed skills, which runs as a gRPC service.

    `instructions` guide the worker's model when it reads a request. `model` is the worker's own,
    written as in a mesh file. `lifespan` is a context manager that opens the worker's resources
    before it reports ready; what it yields is `ctx.resources`. At most `max_parallel` run at once.
    `version` is recorded with each attempt. It defaults to CARDMESH_WORKER_VERSION, or else to a
    digest of the files that define the skills.
    """

    def __init__(
        self,
        name: str,
        description: str = "",
        *,
        instructions: str = "",
        model: str | Mapping[str, Any] | None = None,
        lifespan: Lifespan | None = None,
        max_parallel: int = 128,
        version: str = "",
    ) -> None:
        if max_parallel < 1:
            raise ValueError(f"worker {name}: max_parallel must be at least 1")
        self.name = name
        self.description = description
        self._instructions = instructions
        self._model = ModelSettings.model_validate(model) if model else None
        self._lifespan = lifespan
        self._max_parallel = max_parallel
        self._version = version
        self._modules: set[str] = set()
        self._skills: dict[str, Skill] = {}

    @overload
    def skill(self, function: Function, /) -> Function: ...

    @overload
    def skill(self, /, **options: Unpack[SkillOptions]) -> Callable[[Function], Function]: ...

    def skill(
        self, function: Function | None = None, /, **options: Unpack[SkillOptions]
    ) -> Function | Callable[[Function], Function]:
        """Publishes a function as a skill, and leaves it as it was.

        The function may be sync or async. It takes a Pydantic model and, if it likes, a Context.
        """

        def publish(function: Function) -> Function:
            skill = Skill(function, options)
            if skill.name in self._skills:
                raise ValueError(f"worker {self.name} already has a skill called {skill.name}")
            self._skills[skill.name] = skill
            self._modules.add(getattr(function, "__module__", None) or "")
            return function

        return publish if function is None else publish(function)

    def agent(
        self,
        agent: Any,
        /,
        *,
        input: type[BaseModel] = AgentTask,
        output: type[BaseModel] | None = None,
        max_steps: int = 100,
        without_model: Callable[..., Any] | None = None,
        **options: Unpack[SkillOptions],
    ) -> None:
        """Publishes a LangChain agent as a skill, by default under the worker's own name.

        `agent` is what `create_agent` returns, or a function that makes one from the worker's chat
        model and, if it likes, `ctx`. `output` is its response format. `max_steps` is LangGraph's
        recursion limit. `without_model` is a plain skill that runs in the agent's place if the
        worker has no model that calls tools. It is also the default `fallback`.
        """
        options.setdefault("name", self.name)
        options.setdefault("description", self.description)
        options["agent"] = True
        if input is AgentTask:  # It gets the whole request, so there is nothing to read out of it.
            options.setdefault("reader", lambda given: given)
        if without_model:
            options.setdefault("fallback", without_model)
        self.skill(**options)(agent_function(agent, input, output, max_steps, without_model))
        skill = self._skills[options["name"]]
        skill.resumes = True
        skill.output_schema = skill.output_schema if output else TEXT_SCHEMA

    def _current_version(self) -> str:
        if not (version := self._version or os.environ.get("CARDMESH_WORKER_VERSION", "").strip()):
            digest = hashlib.sha256(self._describe().SerializeToString(deterministic=True))
            for module in sorted(self._modules):
                with suppress(OSError, TypeError, KeyError):  # One made at a prompt has no file.
                    digest.update(Path(inspect.getfile(sys.modules[module])).read_bytes())
            version = digest.hexdigest()[:12]
        return quote(version, safe=string.punctuation + " ")  # A header holds only ASCII.

    def _describe(self) -> pb.WorkerInfo:
        skills = [skill.describe() for skill in self._skills.values()]
        return pb.WorkerInfo(name=self.name, description=self.description, skills=skills)
