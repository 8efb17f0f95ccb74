"""Where the server listens, and by which names and pages it may be reached."""

import errno
import socket
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from urllib.parse import urlsplit

from iadet.errors import InputError

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = {"0.0.0.0": LOOPBACK, "::": "::1"}
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Address:
    host: str = LOOPBACK
    url: str | None = None
    """What people open, if a proxy stands in front."""

    def __post_init__(self) -> None:
        if not self.host:  # to the system that is every address, which an unset shell variable must not ask for
            raise InputError("--host needs an address of this machine, or 0.0.0.0 for all of them")
        if self.url is not None and self.proxy is None:
            raise InputError(f"--url {self.url}: write it as https://NAME or https://NAME:PORT, with no path")

    @property
    def is_shared(self) -> bool:
        return self.url is not None or not _is_loopback(self.host)

    @cached_property
    def proxy(self) -> str | None:
        """`url` as a browser writes it in the header Origin."""
        try:
            scheme, site, *rest = urlsplit((self.url or "").lower().removesuffix("/"))
        except ValueError:
            return None
        if scheme not in DEFAULT_PORTS or not _name_in(site) or not site.isascii() or "@" in site or any(rest):
            return None
        return f"{scheme}://{site.removesuffix(DEFAULT_PORTS[scheme])}"

    def answers_to(self, host_header: str) -> bool:
        """A server for other machines cannot know all its names, and relies on the token alone."""
        name = _name_in(host_header)
        return not _is_loopback(self.host) or _is_loopback(name) or (bool(name) and name == self._proxy_name)

    def is_own_page(self, origin: str, host_header: str) -> bool:
        return origin in (f"http://{host_header}", self.proxy)

    def is_encrypted(self, host_header: str) -> bool:
        return str(self.proxy).startswith("https:") and _name_in(host_header) == self._proxy_name

    def own(self, port: int) -> str:
        """For a browser on this machine."""
        name = EVERY_ADDRESS.get(self.host, self.host)
        return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"

    def for_others(self, port: int) -> str:
        return self.proxy or (f"http://{socket.gethostname()}:{port}" if self.host in EVERY_ADDRESS else self.own(port))

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            both = self.host == "::" and socket.has_dualstack_ipv6()
            listener = socket.create_server((self.host, port), family=family, dualstack_ipv6=both)
        except (OSError, TypeError) as error:
            if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
                cause = "is in use" if error.errno == errno.EADDRINUSE else "is reserved by the system"
                raise PortError(f"port {port} {cause}; choose another with --port") from error
            raise InputError(f"--host {self.host}: not an address of this machine; 0.0.0.0 is all of them") from error
        # asyncio sets this only on sockets that it made; without it each reply on a kept connection waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    @property
    def _proxy_name(self) -> str:
        return _name_in((self.proxy or "").partition("//")[2])


class PortError(InputError):
    """Another port may do."""


def _name_in(site: str) -> str:
    try:
        return urlsplit(f"//{site}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        return name.lower() == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
