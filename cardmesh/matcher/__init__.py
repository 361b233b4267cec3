"""Chooses skills for a request from their descriptions and examples, with no model."""

from cardmesh.matcher.selection import Candidate, Match, Matcher, Selection

__all__ = ["Candidate", "Match", "Matcher", "Selection"]
