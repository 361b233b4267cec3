"""How runs look to a person."""
