"""The command that installs a program with this machine's package manager."""

import os
import shutil
import sys

DEBIAN_NAME = r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]"
"""apt reads a hyphen at the end as an order to remove the package."""
_COMMANDS = {
    "apt-get": "apt-get install",
    "dnf": "dnf install",
    "zypper": "zypper install",
    "pacman": "pacman -S",
    "apk": "apk add",
}
# In the order of `_COMMANDS`. What is not listed has the same name everywhere.
_PACKAGES = {
    "cc": ("build-essential", "gcc", "gcc", "base-devel", "build-base"),
    "python": ("python3", "python3", "python3", "python", "python3"),
    "javascript": ("nodejs npm", "nodejs npm", "nodejs-default npm-default", "nodejs npm", "nodejs npm"),
    "go": ("golang", "golang", "go", "go", "go"),
    "java": ("default-jdk maven", "java-devel maven", "java-devel maven", "jdk-openjdk maven", "openjdk21 maven"),
}


def install_command(name: str, otherwise: str = "") -> str:
    """For a program or a language. `otherwise` is for a machine with no package manager that is known here."""
    if name == "rust":  # Distributions' are often too old.
        return "curl -sSf https://sh.rustup.rs | sh"
    if sys.platform == "darwin":
        return (
            "xcode-select --install" if name in ("git", "cc") else f"brew install {name.replace('javascript', 'node')}"
        )
    manager = next((manager for manager in _COMMANDS if shutil.which(manager)), None)
    if manager is None and otherwise:
        return otherwise
    manager = manager or "apt-get"
    packages = dict(zip(_COMMANDS, _PACKAGES.get(name, ()), strict=False)).get(manager, name)
    return f"{'sudo ' if os.geteuid() else ''}{_COMMANDS[manager]} {packages}"
