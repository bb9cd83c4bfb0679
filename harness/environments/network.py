"""The host's proxy and certificate settings, for install steps, and keeping their secrets out of logs."""

import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from harness.languages.base import Registry
from harness.sandbox.base import Command, Mount

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT")
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
)
_CREDENTIALS = re.compile(r"://([^/\s@]+)@")


def online(command: Command, registry: Registry) -> Command:
    variables = {name: value for name, value in os.environ.items() if name.lower() in _PROXIES}
    mounts = registry.mounts
    bundles = (Path(path) for path in (*map(os.environ.get, _CERTIFICATES), *_SYSTEM_BUNDLES) if path)
    if bundle := next((path.resolve() for path in bundles if path.is_file()), None):
        variables |= dict.fromkeys(_CERTIFICATES, str(bundle))
        mounts += (Mount(bundle, str(bundle)),)
    variables |= {**registry.variables, **command.variables}
    return replace(command, network=True, mounts=mounts + command.mounts, variables=variables)


def redact(output: bytes, command: Command) -> bytes:
    for credentials in _CREDENTIALS.findall(" ".join(command.variables.values())):
        output = output.replace(f"{credentials}@".encode(), b"****@")
        # Either half may be the token. A short one would also match ordinary words.
        for secret in {form for part in credentials.split(":") for form in (part, unquote(part))}:
            if len(secret) >= 8:
                output = output.replace(secret.encode(), b"****")
    return output
