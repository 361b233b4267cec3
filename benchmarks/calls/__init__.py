"""Whether the calls that a model means to make are the calls that reach the skills."""
