"""JSON and its schemas: marks, walking, validating, facts and redaction."""
