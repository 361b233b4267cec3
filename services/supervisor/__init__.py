"""The supervisor: turns a request into a task graph and sees it through."""
