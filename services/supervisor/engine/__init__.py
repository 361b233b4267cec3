"""Keeping runs moving, through DBOS, on whichever replica is alive."""
