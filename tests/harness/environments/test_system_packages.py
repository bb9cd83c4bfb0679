import threading
from dataclasses import replace

import pytest

from harness.environments import system_packages
from harness.environments.cache import _fingerprint
from harness.errors import SetupError
from harness.languages.base import Toolchain
from harness.records import Component, Reason
from tests.lab import NEW_TEST
from tests.machine import require


def test_packages_change_the_fingerprint_and_their_absence_does_not():
    component = Component("python", "3.11", "pytest")
    assert _fingerprint(component, {}) == "c9cf69a33e3fb863"
    assert _fingerprint(replace(component, system_packages=("jq",)), {}) != _fingerprint(component, {})


def test_what_the_host_has_is_used_as_it_is(native_sandbox, tmp_path):
    toolchain = Toolchain("plain")
    assert system_packages.added_to(toolchain, ["bash"], tmp_path, native_sandbox, threading.Event()) == toolchain


def test_without_micromamba_the_error_points_to_docker(native_sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"lacks the system package libnothing-dev.*--sandbox docker"):
        system_packages.added_to(Toolchain("plain"), ["libnothing-dev"], tmp_path, native_sandbox, threading.Event())


def test_a_library_that_the_host_lacks_comes_from_conda_forge_by_its_other_name(lab, monkeypatch):
    require("micromamba")
    monkeypatch.setattr(system_packages, "on_host", lambda _: False)
    uses_it = "import ctypes\nctypes.CDLL('libyaml-0.so.2')\nassert '/system-' in open('/proc/self/maps').read()\n"
    found = lab.try_fix(fix={"tests/test_new.py": uses_it + NEW_TEST}, override="system_packages = ['libyaml-dev']")
    assert found.reason is None, found.detail


def test_a_package_that_conda_forge_lacks_is_an_environment_error(lab, monkeypatch, tmp_path):
    program = tmp_path / "micromamba"
    program.write_text("#!/bin/sh\necho 'libnothing-dev does not exist'; exit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    found = lab.try_fix(override="system_packages = ['libnothing-dev']")
    assert found.reason is Reason.ENVIRONMENT
    assert "conda-forge could not provide libnothing-dev. Use `--sandbox docker`" in found.detail
