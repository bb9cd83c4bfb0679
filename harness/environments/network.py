"""The host's proxy and certificate settings, for install steps, and keeping their secrets out of logs."""

import netrc
import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import unquote

from harness.environments.anonymous import without_secrets
from harness.git.locations import without_credentials
from harness.languages.base import Registry
from harness.sandbox.base import Command, Mount

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT")
_CERTIFICATE_READERS = (*_CERTIFICATES, "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO")
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
)
_CREDENTIALS = re.compile(r"://([^/\s@]+)@")


def online(command: Command, registry: Registry, *, anonymous: bool = False) -> Command:
    variables = _proxies()
    if anonymous:
        registry, variables = without_secrets(registry), {name: without_credentials(v) for name, v in variables.items()}
    mounts = registry.mounts
    bundles = (Path(path) for path in (*map(os.environ.get, _CERTIFICATES), *_SYSTEM_BUNDLES) if path)
    if bundle := next((path.resolve() for path in bundles if path.is_file()), None):
        variables |= dict.fromkeys(_CERTIFICATE_READERS, str(bundle))
        mounts += (Mount(bundle, str(bundle)),)
    variables |= {**registry.variables, **command.variables}
    script = ""
    # Through variables, because any user of the host can read the script.
    for number, (path, content) in enumerate(registry.files.items()):
        name, target = f"PATCHMILL_FILE_{number}", f'"$HOME"/{shlex.quote(path)}'
        variables[name] = content
        script += f'mkdir -p "$(dirname {target})"; printf %s "${name}" > {target}; unset {name}\n'
    script += command.script
    return replace(command, script=script, network=True, mounts=mounts + command.mounts, variables=variables)


def redact(output: bytes, registry: Registry) -> bytes:
    secrets = set(registry.secrets)
    settings = (*_proxies().values(), *registry.variables.values(), *registry.files.values())
    for credentials in _CREDENTIALS.findall(" ".join(settings)):
        output = output.replace(f"{credentials}@".encode(), b"****@")
        # Either half may be the token.
        secrets.update(form for part in credentials.split(":") for form in (part, unquote(part)))
    # A short one would also match ordinary words.
    for secret in sorted((secret for secret in secrets if len(secret) >= 8), key=len, reverse=True):
        output = output.replace(secret.encode(), b"****")
    return output


def host_setting(path: str | Path) -> str:
    """The text of one of the user's settings files; "" if there is none."""
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace").replace("\0", "")
    except OSError:
        return ""


def with_netrc(registry: Registry, urls: Iterable[str]) -> Registry:
    """Adds the user's netrc entries for these hosts. The others are no business of an install script."""
    try:
        known = netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, ValueError, netrc.NetrcParseError):
        return registry
    # Go wants the port in an entry's name, and others do not.
    matches = (re.match(r"(?:[^/]*//)?(?:[^/@]*@)?(([^/:]+)(?::\d+)?)", url) for url in urls)
    hosts = {host for match in matches if match for host in match.groups()}
    entries = {
        host: known[host] for host in sorted(known) if host != "default" and any(fnmatch(host, h) for h in hosts)
    }
    lines = "".join(f"machine {host} login {user} password {word}\n" for host, (user, _, word) in entries.items())
    secrets = (*registry.secrets, *(word or "" for _, _, word in entries.values()))
    return replace(registry, files={**registry.files, ".netrc": lines}, secrets=secrets) if entries else registry


def _proxies() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower() in _PROXIES}
