"""The systems that cardmesh is compared with. They run in the peers' own environment."""
