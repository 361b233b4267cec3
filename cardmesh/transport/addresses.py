"""Where a service may listen, with errors that say what to change."""

import ipaddress
import os
import socket

from cardmesh.errors import CardmeshError


def check_exposure(listen: str, how_to_close: str) -> None:
    """Keeps a service that lets anyone in on loopback, unless the operator insists."""
    if how_to_close and os.environ.get("CARDMESH_INSECURE") != "1" and is_exposed(listen):
        raise CardmeshError(
            f"refusing to listen on {listen}, where anyone could call; {how_to_close},"
            " or set CARDMESH_INSECURE=1 if the network keeps others out",
            reason="CANNOT_LISTEN",
        )


def is_exposed(listen: str) -> bool:
    host = listen.rpartition(":")[0]
    if not host:
        return True
    try:
        found = socket.getaddrinfo(host.strip("[]"), None)
    except (OSError, UnicodeError):
        return False  # Binding will fail too, and say why.
    return not all(ipaddress.ip_address(each[4][0]).is_loopback for each in found)


def check_free(listen: str, setting: str = "--listen") -> None:
    """gRPC says only that it failed to bind, and logs the cause from C."""
    listening_socket(listen, setting).close()


def listening_socket(listen: str, setting: str) -> socket.socket:
    host, _, port = listen.rpartition(":")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), int(port)), family=family)
    except (ValueError, OverflowError):
        raise cannot_listen(listen, "write it as HOST:PORT", setting) from None
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise cannot_listen(listen, cause.lower(), setting) from None


def cannot_listen(listen: str, cause: str, setting: str) -> CardmeshError:
    message = f"cannot listen on {listen}: {cause}; choose another address with {setting}"
    return CardmeshError(message, reason="CANNOT_LISTEN")
