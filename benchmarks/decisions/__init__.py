"""How well a supervisor chooses skills and plans, measured through PreviewPlan on public data."""
