"""The `cardmesh` command.

`commands` has one module for each group of commands, `local` runs meshes on this machine, and
`views` draws runs. Only the module of the command that was asked for is imported.
"""

from cardmesh.cli.app import main

__all__ = ["main"]
