"""Only the health probe, which containers and saved Compose files run by this name."""
