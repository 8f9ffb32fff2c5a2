"""The app's address. It is taken first, and needs no heavy import, so that it can be printed at once."""

import secrets
import socket
from dataclasses import dataclass, field

from markbook.server.listener import bind, url_of


@dataclass(frozen=True)
class Address:
    listener: socket.socket
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def port(self) -> int:
        return self.listener.getsockname()[1]

    @property
    def url(self) -> str:
        return f"{url_of(self.listener)}/?token={self.token}"


def listen(port: int) -> Address:
    """On loopback only. Port 0 is any free one."""
    return Address(bind(port))
