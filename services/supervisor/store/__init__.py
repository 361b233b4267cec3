"""Everything that the supervisor keeps, in SQLite or PostgreSQL."""

from .database import Database

__all__ = ["Database"]
