"""Workers: how one is defined, and how it does a task."""
