"""The host's registry settings, from npm's files and variables, in the form that each manager reads."""

import base64
import binascii
import json
import os
import re
from pathlib import Path

from harness.environments.network import host_setting
from harness.languages.base import Registry
from harness.sandbox.base import Mount

_DEFAULT = "https://registry.npmjs.org/"
_PASSED_ON = re.compile(
    r"(@[^:]+:)?registry|(//.*:)?(_auth|_authToken|_password|username|always-auth)"
    r"|(https-|no)?proxy|strict-ssl|ca|cafile|fetch-.*|maxsockets|replace-registry-host"
)
_SECRET = re.compile(r"(.*:)?(_auth|_authToken|_password)")
# By convention, a project's own .npmrc takes its token from one of these.
_TOKENS = ("NPM_TOKEN", "NODE_AUTH_TOKEN", "NPM_AUTH_TOKEN", "YARN_NPM_AUTH_TOKEN")


def registry() -> Registry:
    settings = _host_settings()
    address = settings.get("registry", _DEFAULT)
    tokens = {name: os.environ[name] for name in _TOKENS if name in os.environ}
    secrets = [*tokens.values()]
    for key, value in settings.items():
        if _SECRET.fullmatch(key):
            secrets += [value, _decoded(value), _decoded(value).partition(":")[2]]
    bundle = Path(settings.pop("cafile", "/nowhere")).expanduser().resolve()
    mounts = (Mount(bundle, "/patchmill/npm-ca.pem"),) if bundle.is_file() else ()
    variables = tokens | ({"NODE_EXTRA_CA_CERTS": mounts[0].target} if mounts else {})
    files = {
        ".npmrc": "".join(f"{key}={value}\n" for key, value in ({"registry": address} | settings).items()),
        ".yarnrc": f"registry {json.dumps(address)}\n",
        ".yarnrc.yml": json.dumps(_for_later_yarn(settings, address)),
    }
    return Registry(variables, mounts, files, tuple(filter(None, secrets)))


def _host_settings() -> dict[str, str]:
    variables = {name[11:]: value for name, value in os.environ.items() if name.lower().startswith("npm_config_")}
    variables = {
        name if name.startswith(("//", "_")) else name.lower().replace("_", "-"): value
        for name, value in variables.items()
    }
    shared = ("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc")
    settings: dict[str, str] = {}
    for path in (*shared, variables.get("globalconfig", os.devnull), variables.get("userconfig", "~/.npmrc")):
        content = re.sub(r"\$\{(\w+)\??\}", lambda name: os.environ.get(name[1], ""), host_setting(path))
        for key, value in re.findall(r"(?m)^[ \t]*([^#;\s=]+)[ \t]*=[ \t]*(.*?)\s*$", content):
            settings[key] = value if key == "ca" else value.strip("\"'")
    return {key: value for key, value in (settings | variables).items() if value and _PASSED_ON.fullmatch(key)}


def _decoded(value: str) -> str:
    try:
        return base64.b64decode(value, validate=True).decode()
    except (binascii.Error, ValueError):
        return ""


def _for_later_yarn(settings: dict[str, str], address: str) -> dict[str, object]:
    """Yarn 2 and later do not read .npmrc."""
    scopes = {key[1:-9]: value for key, value in settings.items() if re.fullmatch(r"@[^:]+:registry", key)}
    logins: dict[str, dict[str, object]] = {}
    for key, value in settings.items():
        place, _, kind = key.rpartition(":")
        login = {
            "_authToken": {"npmAuthToken": value},
            "_auth": {"npmAuthIdent": _decoded(value)},
            "_password": {"npmAuthIdent": f"{settings.get(f'{place}:username')}:{_decoded(value)}"},
        }.get(kind)
        if login and place:
            logins[place.rstrip("/")] = {**login, "npmAlwaysAuth": True}
    plain_hosts = (re.match(r"http://(?:[^/@]*@)?([^/:]+)", each) for each in (address, *scopes.values()))
    return {
        "npmRegistryServer": address.rstrip("/"),
        "npmScopes": {scope: {"npmRegistryServer": value.rstrip("/")} for scope, value in scopes.items()},
        "npmRegistries": logins,
        "unsafeHttpWhitelist": [host[1] for host in plain_hosts if host],
    }
