"""The report that code writes, with no model."""
