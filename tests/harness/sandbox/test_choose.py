import pytest

from harness.sandbox.base import SandboxError
from harness.sandbox.choose import choose_sandbox


def test_without_bubblewrap_it_names_the_command_and_does_not_fall_back(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=r"not installed\. Run `.*bubblewrap`"):
        choose_sandbox("auto")
    assert choose_sandbox("none").name == "none"


def test_a_bubblewrap_that_is_forbidden_is_found_out_by_running_it(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=r"uid map: Permission denied.*user namespaces"):
        choose_sandbox("auto")
