"""Spans and metrics, both made from a run's events."""
