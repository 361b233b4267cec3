"""The services that ship with cardmesh. None imports another."""
