"""Encodings, language, Markdown, and the only parsers of numbers, dates, times and units."""
