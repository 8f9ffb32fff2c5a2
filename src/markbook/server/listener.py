"""Taking a port. It needs no heavy import, so that a port in use is reported at once."""

import errno
import ipaddress
import socket

from markbook.errors import InputError
from markbook.notices import Notice, Remedy

LOOPBACK = "127.0.0.1"


def is_loopback(host: str) -> bool:
    """By its spelling alone: any other name could be pointed elsewhere after it was looked up."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def bind(port: int, host: str = LOOPBACK) -> socket.socket:
    """Port 0 is any free one."""
    host = LOOPBACK if host.lower() == "localhost" else host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
            template = "Port {port} is in use or not allowed."
            remedy = Remedy("Choose another, or --port 0 for any free one.")
            raise InputError(Notice("port_taken", template, remedy, port=port)) from error
        template = '"{host}" is not an address of this computer.'
        raise InputError(Notice("host_not_here", template, host=host)) from error
    # Without this, each reply's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
