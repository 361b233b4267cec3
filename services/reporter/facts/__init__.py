"""Reading tasks' results, and finding where they disagree."""
