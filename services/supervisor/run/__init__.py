"""A run's state and rules. Nothing here does I/O or reads a clock. Start at `core.py`."""
