"""Readers: fill a skill's input from a request in English or Chinese, with no model.

They go by each field's JSON Schema and `Mark`, and leave out a field that the text does not
settle, so that the worker can ask. For a skill that reads text itself, each `find_` function finds
one kind of value. The module that defines it says which conventions it follows.
"""

from cardmesh.readers.evidence import mentions
from cardmesh.readers.inputs import read_input
from cardmesh.readers.moments import find_periods
from cardmesh.text.dates import Written, find_dates, find_written
from cardmesh.text.numbers import find_numbers, parse_number
from cardmesh.text.spans import Found
from cardmesh.text.times import find_times

__all__ = [
    "Found",
    "Written",
    "find_dates",
    "find_numbers",
    "find_periods",
    "find_times",
    "find_written",
    "mentions",
    "parse_number",
    "read_input",
]
