"""`python -m cardmesh`."""

from cardmesh.cli import main

main()
