"""Readers: fill a skill's input from a request in English or Chinese, with no model.

They go by each field's JSON Schema and `Mark`, and leave out a field that the text does not
settle, so that the worker can ask. For a skill that reads text itself, `numbers`, `dates`, `times`
and `periods` each find one kind of value, and say which conventions they follow.
"""

from cardmesh.readers.evidence import mentions
from cardmesh.readers.inputs import read_answer, read_input
from cardmesh.readers.names import near_names

__all__ = ["mentions", "near_names", "read_answer", "read_input"]
