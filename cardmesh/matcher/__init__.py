"""Chooses skills for a request from their descriptions and examples, with no model.

`selection` decides; it reads a request through `parts` and scores each part with `index`.
"""

from cardmesh.matcher.candidates import Candidate
from cardmesh.matcher.embeddings import Embeddings
from cardmesh.matcher.parts import is_plain_order
from cardmesh.matcher.selection import Match, Matcher, Selection

__all__ = ["Candidate", "Embeddings", "Match", "Matcher", "Selection", "is_plain_order"]
