"""The host's Maven and Gradle settings: mirrors, proxies and credentials, for install steps alone."""

import os
import re
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from harness.environments.network import host_setting
from harness.languages.base import Registry
from harness.languages.java import jdks

_SECRET_ELEMENT = re.compile(r"<([\w.-]*(?:password|passphrase|token|secret|master|value))>([^<]+)</\1>", re.IGNORECASE)
_SECRET_NAME = re.compile(r"pass|pwd|token|secret|key|credential|auth", re.IGNORECASE)
_PROPERTY = re.compile(r"(?m)^\s*([^#\s=:]+)\s*[=:]\s*(.*\S)")
_SECRET_IN_SCRIPT = re.compile(r"""(?i)(?:password|token)\s*[=(]?\s*["']([^"']+)""")
# Set for the host, these would break or slow a build in the sandbox.
_HOST_ONLY = re.compile(r"(?m)^\s*(org\.gradle\.|signing\.).*$")


def registry() -> Registry:
    gradle = Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")
    maven = jdks.host_tools("maven")
    files = {
        ".m2/settings.xml": host_setting("~/.m2/settings.xml"),
        ".m2/settings-security.xml": host_setting("~/.m2/settings-security.xml"),
        ".m2/global-settings.xml": _with_proxies(host_setting(maven[0].home / "conf/settings.xml") if maven else ""),
        ".gradle/gradle.properties": _HOST_ONLY.sub("", host_setting(gradle / "gradle.properties")) + _gradle_proxies(),
    }
    for script in (*gradle.glob("init.gradle*"), *gradle.glob("init.d/*")):
        files[f".gradle/{script.relative_to(gradle)}"] = host_setting(script)
    files = {path: re.sub(r"(?s)<!--.*?-->", "", content) for path, content in files.items() if content.strip()}

    everything = "\n".join(files.values())
    named = set(re.findall(r"""(?:\$\{env\.|getenv\(["'])(\w+)""", everything)) - {"HOME", "PATH", "JAVA_HOME"}
    variables = {
        name: value for name, value in os.environ.items() if name in named or name.startswith("ORG_GRADLE_PROJECT_")
    }
    settings = [*variables.items(), *_PROPERTY.findall(everything)]
    secrets = [unescape(value.strip()) for _, value in _SECRET_ELEMENT.findall(everything)]
    secrets += [value.strip("'\"") for name, value in settings if _SECRET_NAME.search(name)]
    secrets += _SECRET_IN_SCRIPT.findall(everything)
    return Registry(variables, files=files, secrets=tuple(secrets))


def _proxies() -> list[dict[str, str]]:
    """A JVM does not read the usual variables."""

    def variable(name: str) -> str:
        return os.environ.get(name) or os.environ.get(name.upper()) or ""

    direct = "|".join(re.sub(r"^\.", "*.", host.strip()) for host in variable("no_proxy").split(",") if host.strip())
    found = []
    for protocol in ("https", "http"):
        address = variable(f"{protocol}_proxy")
        try:
            url = urlsplit(address if "//" in address else f"//{address}")
            proxy = {"protocol": protocol, "host": url.hostname or "", "port": str(url.port or 80)}
        except ValueError:
            continue
        more = {
            "username": unquote(url.username or ""),
            "password": unquote(url.password or ""),
            "nonProxyHosts": direct,
        }
        if url.hostname:
            found.append(proxy | {name: value for name, value in more.items() if value})
    return found


def _with_proxies(settings: str) -> str:
    settings = re.sub(r"(?s)<!--.*?-->", "", settings)
    if "</settings>" not in settings:
        settings = "<settings></settings>"
    if "<proxy>" in settings or not _proxies():
        return settings
    entries = (
        "".join(f"<{name}>{escape(value)}</{name}>" for name, value in {"id": proxy["protocol"], **proxy}.items())
        for proxy in _proxies()
    )
    proxies = "".join(f"<proxy>{entry}</proxy>" for entry in entries)
    settings = re.sub(r"<proxies>\s*</proxies>|<proxies\s*/>", "", settings)
    return settings.replace("</settings>", f"<proxies>{proxies}</proxies></settings>")


def _gradle_proxies() -> str:
    names = {"host": "proxyHost", "port": "proxyPort", "username": "proxyUser", "password": "proxyPassword"}
    return "".join(
        f"\nsystemProp.{proxy['protocol']}.{names.get(name, name)}={value}"
        for proxy in _proxies()
        for name, value in proxy.items()
        if name != "protocol"
    )
