"""What every confining sandbox must do. A new backend joins by adding itself to `CONFINING`."""

import socket
import threading
import uuid
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from harness.errors import CancelledError
from harness.sandbox.base import Command, Limits, Mount, SandboxError
from harness.sandbox.unconfined import Unconfined

MIB = 1 << 20
CONFINING = {
    "native": lambda fixture: fixture("native_sandbox"),
    "native without overlays": lambda fixture: replace(fixture("native_sandbox"), overlays=False),
    "docker stand-in": lambda fixture: fixture("docker_sandbox"),
    "docker": lambda fixture: fixture("real_docker_sandbox"),
}


@pytest.fixture(params=CONFINING)
def sandbox(request):
    return CONFINING[request.param](request.getfixturevalue)


@pytest.fixture(params=[*CONFINING, "none"])
def any_sandbox(request):
    """Limits and fresh workspaces hold even with `--sandbox none`."""
    return Unconfined() if request.param == "none" else CONFINING[request.param](request.getfixturevalue)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/kept.txt").write_text("original")
    return tmp_path / "work"


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or ())]


def test_a_failing_command_is_a_result_with_its_exact_output(any_sandbox):
    finished = any_sandbox.run(Command(r"printf 'out \377\n'; echo err >&2; exit 7"))
    assert (finished.exit_code, finished.output, finished.exceeded) == (7, b"out \xff\nerr\n", None)


def test_death_by_a_signal_is_not_a_time_out(any_sandbox):
    finished = any_sandbox.run(Command("bash -c 'kill -SEGV $$'"))
    assert (finished.exit_code, finished.exceeded) == (139, None)


def test_a_sandbox_that_cannot_start_is_an_error_and_not_a_result(sandbox, tmp_path):
    with pytest.raises(SandboxError, match="could not start"):
        sandbox.run(Command("true", (Mount(tmp_path / "absent", "/data"),)))


def test_only_a_command_that_asks_for_it_reaches_the_hosts_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert sandbox.run(Command(script, network=True)).exit_code == 0
        assert sandbox.run(Command(script)).exit_code != 0
    interfaces = sandbox.run(Command("tail -n +3 /proc/net/dev | cut -d: -f1")).output.split()
    assert b"lo" in interfaces
    assert not any(name.startswith((b"eth", b"en", b"wl")) for name in interfaces)


def test_tests_have_a_loopback_of_their_own(sandbox):
    script = "exec 3<>/dev/tcp/localhost/9"
    assert b"Connection refused" in sandbox.run(Command(script)).output


@pytest.mark.parametrize("network", [False, True])
def test_the_home_folder_and_other_files_cannot_be_read(sandbox, tmp_path, network):
    (tmp_path / "secret").write_text("hidden")
    # An image has files of its own by these names.
    system = () if sandbox.images else (Path.home(), "/etc/shadow", "/etc/ssl/private")
    for path in (tmp_path / "secret", Path(__file__), *system):
        assert sandbox.run(Command(f"test -e {path}", network=network)).exit_code == 1, path


def test_the_hosts_variables_do_not_reach_the_command(any_sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-tests")
    output = any_sandbox.run(Command("env", variables={"GIVEN": "yes"})).output
    assert b"GIVEN=yes" in output
    assert b"not-for-tests" not in output


def test_the_hosts_processes_cannot_be_seen(sandbox):
    assert b"pytest" not in sandbox.run(Command("cat /proc/[0-9]*/cmdline")).output


def test_nothing_outside_the_workspace_can_be_written(sandbox, folder):
    mounts = (Mount(folder, "/data"),)
    assert sandbox.run(Command("echo changed > /data/kept.txt", mounts)).exit_code != 0
    assert sandbox.run(Command("test -w /usr/bin")).exit_code == 1
    assert sandbox.run(Command("grep CapEff /proc/self/status")).output.split()[1] == b"0" * 16
    assert (folder / "kept.txt").read_text() == "original"


def test_a_writable_mount_keeps_what_is_written(any_sandbox, folder):
    mount = Mount(folder, "/data", "write")
    any_sandbox.run(Command(f"echo made > {any_sandbox.path(mount)}/new.txt", (mount,)))
    assert (folder / "new.txt").read_text() == "made\n"


def test_each_run_gets_a_fresh_workspace_and_temp_folder(any_sandbox, folder):
    mount = Mount(folder, "/testbed", "throwaway")
    script = f"""cd {any_sandbox.path(mount)} && cat kept.txt && ! test -e new -o -e ~/state &&
        echo changed >> kept.txt && mkdir new && touch new/file ~/state && chmod 500 new"""
    for _ in range(2):
        finished = any_sandbox.run(Command(script, (mount,)))
        assert (finished.exit_code, finished.output) == (0, b"original")
    assert [path.name for path in folder.parent.rglob("*")] == ["work", "kept.txt"]


def test_a_time_out_ends_the_whole_process_tree(any_sandbox):
    marker = uuid.uuid4().hex
    script = f"trap '' TERM; setsid bash -c 'sleep 600; : {marker}' & echo started; while :; do sleep 1; done"
    finished = any_sandbox.run(Command(script, limits=Limits(seconds=1)))
    assert (finished.exceeded, finished.output[:8]) == ("time", b"started\n")
    assert psutil.wait_procs(running(marker), timeout=5)[1] == []


def test_a_daemon_does_not_outlive_the_command(sandbox):
    marker = uuid.uuid4().hex
    finished = sandbox.run(Command(f"(setsid bash -c 'sleep 600; : {marker}' &); sleep 0.1"))
    assert (finished.exit_code, running(marker)) == (0, [])


def test_endless_output_is_ended_and_reported(any_sandbox):
    finished = any_sandbox.run(Command("yes", limits=Limits(output_bytes=MIB)))
    assert (finished.exceeded, len(finished.output)) == ("output", MIB)


def test_a_memory_hog_is_ended_and_reported(any_sandbox):
    script = "head -c 200M /dev/zero | tail | sleep 60"
    assert any_sandbox.run(Command(script, limits=Limits(memory_bytes=50 * MIB))).exceeded == "memory"


@pytest.mark.parametrize("place", ["/tmp", "/dev/shm"])
def test_filling_a_folder_that_lives_in_memory_is_ended_too(sandbox, place):
    script = f"head -c 100M /dev/zero > {place}/big; sleep 60"
    assert sandbox.run(Command(script, limits=Limits(memory_bytes=50 * MIB))).exceeded == "memory"


def test_too_many_processes_are_ended_and_reported(any_sandbox):
    script = "for i in $(seq 40); do sleep 60 & done; wait"
    assert any_sandbox.run(Command(script, limits=Limits(processes=20))).exceeded == "processes"


def test_a_stop_ends_the_command(any_sandbox):
    marker, stop = uuid.uuid4().hex, threading.Event()
    threading.Timer(0.3, stop.set).start()
    with pytest.raises(CancelledError):
        any_sandbox.run(Command(f"sleep 600; : {marker}"), stop)
    assert running(marker) == []
