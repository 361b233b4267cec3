"""Meshes on this machine: finding them, starting their processes, and sharing them."""
