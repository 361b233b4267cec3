"""The shipped teams, one package each. They use the public API alone."""
