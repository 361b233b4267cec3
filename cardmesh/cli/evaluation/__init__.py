"""Measuring a team on a file of cases: `cases` reads them, and `trials` tries and judges each."""
