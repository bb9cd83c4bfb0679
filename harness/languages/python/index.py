"""The host's package-index settings, whether written for pip or for uv, as variables for uv."""

import os
from pathlib import Path

from harness.environments.network import host_setting, with_netrc
from harness.languages.base import Registry
from harness.languages.config import items, parse_ini, parse_toml, strings, table
from harness.sandbox.base import Mount

_FROM_PIP = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "find-links": "UV_FIND_LINKS",
}
_PASSED_ON = (
    "UV_DEFAULT_INDEX",
    "UV_INDEX",
    "UV_EXTRA_INDEX_URL",
    "UV_INSECURE_HOST",
    "UV_FIND_LINKS",
    "UV_HTTP_",
)


def registry() -> Registry:
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    settings: dict[str, str] = {}
    pip_files = ("/etc/pip.conf", Path.home() / ".pip/pip.conf", user / "pip/pip.conf")
    for path in (*pip_files, os.environ.get("PIP_CONFIG_FILE", os.devnull)):
        sections = parse_ini(host_setting(path).encode()) or {}
        settings |= sections.get("global", {}) | sections.get("install", {})
    for key in _FROM_PIP:
        settings[key] = os.environ.get(f"PIP_{key.replace('-', '_').upper()}") or settings.get(key, "")
    for path in ("/etc/uv/uv.toml", user / "uv/uv.toml"):
        values = parse_toml(host_setting(path).encode()) or {}
        settings |= {key: " ".join(strings(values[key])) for key in _FROM_PIP if key in values}
        for index in map(table, items(values.get("index"))):
            key = "index-url" if index.get("default") else "extra-index-url"
            settings[key] = f"{'' if index.get('default') else settings[key]} {index.get('url', '')}"
    settings["index-url"] = os.environ.get("UV_INDEX_URL") or settings["index-url"]
    variables = {
        variable: ("," if key == "find-links" else " ").join(settings[key].split())
        for key, variable in _FROM_PIP.items()
        if settings[key].strip()
    }
    variables |= {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
    folders = (Path(link.removeprefix("file://")) for link in variables.get("UV_FIND_LINKS", "").split(","))
    mounts = tuple(Mount(folder, str(folder)) for folder in folders if folder.is_absolute() and folder.is_dir())
    secrets = tuple(value for name, value in variables.items() if name.endswith("_PASSWORD"))
    return with_netrc(Registry(variables, mounts, secrets=secrets), " ".join(variables.values()).split())
