"""Who is calling."""

from cardmesh import rpc


def tenant_of(call: rpc.Call) -> str:
    return "default"
