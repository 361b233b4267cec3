"""Language, Markdown, and the only parsers of numbers, dates, periods and units."""
