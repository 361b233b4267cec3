"""A running coach: four specialists behind a router. docs/teams/coach.md describes them."""
