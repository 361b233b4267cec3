"""Taking a text apart into passages, figures, dates and words."""
