"""One module for each group of commands. `cardmesh.cli.app` lists them."""
