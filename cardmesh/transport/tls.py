"""Certificates, read from files and read again when those change."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, Self, TypeVar

import grpc

from cardmesh.errors import CardmeshError

log = logging.getLogger(__name__)

CA, CERT, KEY = "CARDMESH_TLS_CA", "CARDMESH_TLS_CERT", "CARDMESH_TLS_KEY"

ChannelT = TypeVar("ChannelT")


class _Pems(NamedTuple):
    ca: bytes
    key: bytes | None = None
    cert: bytes | None = None


class Certificates:
    """Whom a process trusts and, for a service, who it is."""

    def __init__(self, ca: str, key: str = "", cert: str = "") -> None:
        self._paths = [Path(path).expanduser() for path in (ca, key, cert) if path]
        self._stamp = self._stat()
        self._pems = self._read()

    @classmethod
    def of_service(cls) -> Self | None:
        """What the environment names; None for a service that speaks plain text."""
        if not os.environ.get(CERT) and not os.environ.get(KEY):
            return None
        if missing := [name for name in (CERT, KEY, CA) if not os.environ.get(name)]:
            raise _unusable(f"TLS needs {CERT}, {KEY} and {CA}; set {' and '.join(missing)}")
        return cls(os.environ[CA], os.environ[KEY], os.environ[CERT])

    def current(self) -> _Pems:
        """The latest set of files that fit together. A rotation replaces them one at a time."""
        if (stamp := self._stat()) != self._stamp:
            self._stamp = stamp
            try:
                self._pems = self._read()
                log.info("Reloaded the TLS certificates")
            except CardmeshError as error:
                log.warning("Keeping the earlier TLS certificates: %s", error)
        return self._pems

    def for_serving(self, *, mutual: bool) -> grpc.ServerCredentials:
        """Each new connection is served with the files as they are then."""
        served = self.current()

        def configuration() -> grpc.ServerCertificateConfiguration:
            pair = (served.key or b"", served.cert or b"")
            return grpc.ssl_server_certificate_configuration([pair], served.ca)

        def if_changed() -> grpc.ServerCertificateConfiguration | None:
            nonlocal served
            before, served = served, self.current()
            return None if served == before else configuration()

        return grpc.dynamic_ssl_server_credentials(configuration(), if_changed, mutual)  # type: ignore[arg-type]

    def _stat(self) -> list[tuple[int, int, int]]:
        try:
            found = [path.stat() for path in self._paths]
        except OSError:
            return []
        return [(each.st_ino, each.st_ctime_ns, each.st_size) for each in found]

    def _read(self) -> _Pems:
        import ssl

        try:
            pems = _Pems(*(path.read_bytes() for path in self._paths))
        except OSError as error:
            raise _unusable(f"cannot read {error.filename}: {error.strerror}") from None
        # gRPC takes any bytes, and then fails every handshake without saying why.
        ca, *identity = self._paths
        trial = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            trial.load_verify_locations(ca)
        except OSError:
            raise _unusable(f"{ca} holds no certificate in PEM form") from None
        if identity:
            key, cert = identity
            try:
                trial.load_cert_chain(cert, key, password="")
            except OSError:
                message = f"{cert} and {key} are not a PEM certificate and its unencrypted key"
                raise _unusable(message) from None
        return pems


class Renewing(Generic[ChannelT]):
    """A channel that is opened anew when its certificates change, as gRPC's own cannot be told."""

    def __init__(
        self,
        certificates: Certificates | None,
        open_with: Callable[[grpc.ChannelCredentials | None], ChannelT],
    ) -> None:
        self.opened: list[ChannelT] = []
        """For the owner to close. Calls on the earlier ones carry on."""
        self._certificates = certificates
        self._open_with = open_with
        self._pems: _Pems | None = None

    def current(self) -> ChannelT:
        pems = self._certificates.current() if self._certificates else None
        if not self.opened or pems != self._pems:
            credentials = grpc.ssl_channel_credentials(*pems) if pems else None
            self.opened.append(self._open_with(credentials))
            self._pems = pems
        return self.opened[-1]


def _unusable(message: str) -> CardmeshError:
    return CardmeshError(message, reason="BAD_CONFIGURATION")
