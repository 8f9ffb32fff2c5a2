"""The app's address. It is taken first, and needs no heavy import, so that it can be printed at once."""

import secrets
import socket
from dataclasses import dataclass, field

from markbook.errors import InputError


@dataclass(frozen=True)
class Address:
    listener: socket.socket
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def port(self) -> int:
        return self.listener.getsockname()[1]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self.token}"


def listen(port: int) -> Address:
    """On loopback only. Port 0 is any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another, or leave --port out."
        ) from error
    # Without this, each reply's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Address(listener)
