"""Which addresses may be cloned for someone who is not trusted with the server's disk and network."""

import os
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path

from harness.errors import PatchmillError
from harness.git.locations import is_local, without_credentials

VARIABLE = "PATCHMILL_ALLOW_CLONING"
Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Sequence[str]]

_PORTS = {"https": 443, "ssh": 22, "http": 80, "git": 9418}
_NAME = r"[a-z0-9_][a-z0-9_-]*(?:\.[a-z0-9_-]+)*"
_HOST = rf"(?P<host>{_NAME}|\[[0-9a-f:.]+\])(?::(?P<port>\d{{1,5}}))?"
# Narrow, so that git, curl and ssh cannot read another host than we do: git decodes % and looks for "@[" anywhere.
_FORMS = [
    re.compile(form, re.ASCII | re.IGNORECASE)
    for form in (
        rf"(?P<transport>https?)://(?:[\w.~%:+=!$&*,;-]+@)?{_HOST}/[\w./~%+@-]+",
        rf"(?P<transport>ssh|git)://(?:\w[\w.-]*@)?{_HOST}/[\w./~+-]+",
        rf"\w[\w.-]*@(?P<host>{_NAME}):[\w./~+-]+",
    )
]
_NAT64 = IPv6Network("64:ff9b::/96")


@dataclass(frozen=True)
class Permission:
    """Public hosts over https and ssh, and what an admin adds."""

    folders: tuple[Path, ...] = ()
    hosts: tuple[str, ...] = ()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()
    transports: tuple[str, ...] = ("https", "ssh")

    @classmethod
    def parse(cls, text: str) -> "Permission":
        folders, hosts, networks, transports = [], [], [], list(cls.transports)
        for entry in filter(None, map(str.strip, text.split(","))):
            if entry.startswith("/"):
                folders.append(Path(os.path.normpath(entry)))
            elif entry in ("http://", "git://", "https://", "ssh://"):
                transports.append(entry.removesuffix("://"))
            elif network := _network(entry):
                networks.append(network)
            elif re.fullmatch(_NAME, entry.lower()):
                hosts.append(entry.lower())
            else:
                raise PatchmillError(
                    f"{VARIABLE} has the entry {without_credentials(entry)!r}. List folders, hosts, networks and "
                    "transports, such as /srv/git,git.example.com,10.1.0.0/16,http://."
                )
        return cls(tuple(folders), tuple(hosts), tuple(networks), tuple(transports))

    def check(self, address: str, resolve: Resolver) -> tuple[str, ...]:
        """Raises PatchmillError, or returns the options that hold git to the numbers which were checked."""
        if is_local(address):
            self._check_folder(address)
            return ()
        found = next(filter(None, (form.fullmatch(address) for form in _FORMS)), None)
        if not found:
            raise PatchmillError("This server clones only from plain addresses, such as https://HOST/PATH.")
        parts = found.groupdict()
        transport, host = parts.get("transport", "ssh"), parts["host"].lower()
        if transport not in self.transports:
            raise _refusal(f"over {transport}://. Use https or ssh", f"{transport}://")
        if host in self.hosts:
            return ()
        literal = _number(host)
        numbers = [literal] if literal else _numbers_of(host, resolve)
        # One answer for both, or it would tell which internal names exist.
        if not numbers or not all(map(self._allows, numbers)):
            raise _refusal(f"from {host}, which is an internal address or was not found. Check it", "the host")
        if literal or not transport.startswith("http"):
            return ()
        pinned = ",".join(f"[{each}]" if each.version == 6 else str(each) for each in numbers)
        return "-c", f"http.curloptResolve={host}:{int(parts['port'] or _PORTS[transport])}:{pinned}"

    def _allows(self, number: Address) -> bool:
        if isinstance(number, IPv6Address):
            translated = IPv4Address(number.packed[-4:]) if number in _NAT64 else None
            number = number.ipv4_mapped or number.sixtofour or translated or number
        is_site_local = isinstance(number, IPv6Address) and number.is_site_local
        is_public = number.is_global and not (number.is_multicast or number.is_reserved or is_site_local)
        return is_public or any(number in network for network in self.networks)

    def _check_folder(self, address: str) -> None:
        """Nothing outside the allowed folders is looked at, so the refusal cannot tell what is there."""
        path, real = Path(address), [Path(os.path.realpath(folder)) for folder in self.folders]
        is_inside = ".." not in path.parts and any(map(path.is_relative_to, (*self.folders, *real)))
        if not (is_inside and any(map(Path(os.path.realpath(path)).is_relative_to, real))):
            raise _refusal(
                "from local paths or unusual transports. Give an https or ssh URL, or owner/name", "a folder"
            )


def _refusal(what: str, entry: str) -> PatchmillError:
    return PatchmillError(f"This server does not clone {what}, or ask an admin to add {entry} to {VARIABLE}.")


def _network(text: str) -> IPv4Network | IPv6Network | None:
    with suppress(ValueError):
        return ip_network(text, strict=False)
    return None


def _number(host: str) -> Address | None:
    """In any spelling: 127.1, 0x7f.1 and 2130706433 are all one address."""
    with suppress(ValueError):
        return ip_address(host.strip("[]"))
    with suppress(OSError):
        return IPv4Address(socket.inet_aton(host))
    return None


def _numbers_of(host: str, resolve: Resolver) -> list[Address]:
    if host.startswith("["):
        return []
    # curl answers these itself.
    if host.rpartition(".")[2] == "localhost":
        return [IPv4Address("127.0.0.1")]
    return [ip_address(each) for each in dict.fromkeys(resolve(host))]
