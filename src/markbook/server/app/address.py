"""The app's address. It is taken first, and needs no heavy import, so that it can be printed at once."""

import ipaddress
import re
import secrets
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from markbook.errors import InputError
from markbook.notices import Notice, Remedy
from markbook.server.listener import LOOPBACK, bind, is_loopback, url_of

_HTTPS = re.compile(r"(https://(?:[a-z0-9._-]+|\[[0-9a-f:]+\]))(:\d{1,5})?((?:/[\w.~-]+)*)/?", re.I | re.A)


@dataclass(frozen=True)
class TeamHosting:
    """How a team reaches the app. Anything but HTTPS beyond this computer is refused when it is made."""

    host: str = LOOPBACK
    certificate: Path | None = None
    key: Path | None = None
    public_url: str | None = None

    def __post_init__(self) -> None:
        if self.public_url is not None and not _HTTPS.fullmatch(self.public_url):
            template = "The public address must be an HTTPS one, such as https://marks.example.org/."
            raise InputError(Notice("public_url_not_https", template))
        if bool(self.certificate) != bool(self.key):
            raise InputError(Notice("half_a_certificate", "", Remedy("Give both --certificate and --key.")))
        if not (is_loopback(self.host) or self.certificate or self.public_url):
            remedy = Remedy(
                "Give --certificate and --key, or --public-url with the address of your HTTPS proxy."
            )
            template = "Students' answers go beyond this computer only over HTTPS."
            raise InputError(Notice("needs_https", template, remedy))
        if self.certificate:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                    self.certificate, self.key, password=""
                )
            except OSError as error:
                template = (
                    "This certificate and the key cannot be used. They must be PEM files that belong together,"
                    " and the key must have no password."
                )
                raise InputError(Notice("bad_certificate", template), file=self.certificate) from error


@dataclass(frozen=True)
class Address:
    listener: socket.socket
    team: TeamHosting | None = None
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def port(self) -> int:
        return self.listener.getsockname()[1]

    @property
    def base(self) -> str:
        """Where people reach it, as a browser spells that."""
        team = self.team or TeamHosting()
        url = team.public_url or (team.certificate and f"https://{_name_of(team.host)}:{self.port}")
        if parts := _HTTPS.fullmatch(str(url)):
            return f"{parts[1].lower()}{'' if parts[2] in (None, ':443') else parts[2]}{parts[3]}/"
        return f"{url_of(self.listener)}/"

    @property
    def url(self) -> str:
        return self.link(self.token) if self.team else f"{self.base}?token={self.token}"

    def link(self, secret: str) -> str:
        """A browser never sends what follows the #, so no proxy can log it."""
        return f"{self.base}#link={secret}"

    def moved_to(self, port: int) -> "Address":
        """Unless that port is taken."""
        with suppress(InputError):
            listener = bind(port, self.listener.getsockname()[0])
            self.listener.close()
            return replace(self, listener=listener)
        return self


def listen(port: int, team: TeamHosting | None = None) -> Address:
    """On loopback, unless a team says otherwise. Port 0 is any free one."""
    return Address(bind(port, team.host if team else LOOPBACK), team)


def _name_of(host: str) -> str:
    with suppress(ValueError):
        if ipaddress.ip_address(host or "::").is_unspecified:
            return socket.gethostname()
    return f"[{host}]" if ":" in host else host
