"""Calling a supervisor from Python."""

from cardmesh.client.asynchronous import AsyncClient
from cardmesh.client.blocking import Client

__all__ = ["AsyncClient", "Client"]
