"""What the Docker backend asks of an engine, beyond the conformance suite. The SDK is real; the engine stands in."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from harness.errors import CancelledError, SetupError
from harness.sandbox import docker, docker_images
from harness.sandbox.base import Command, Limits, Mount, SandboxError
from harness.sandbox.choose import choose_sandbox
from harness.sandbox.docker_cleanup import remove_images, remove_orphans
from harness.sandbox.docker_engine import HOME_LABEL, RUN_LABEL
from harness.sandbox.instructions import HEADER, run, text_of


def build(sandbox, *commands, stop=None):
    return sandbox.images.build(text_of([*HEADER, *map(run, commands)]), stop or threading.Event())


def until(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def test_auto_takes_docker_only_where_bubblewrap_cannot_work(engine, scratch, monkeypatch, tmp_path):
    assert (choose_sandbox("auto", scratch).name, engine.created) == ("native", [])
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose_sandbox("auto", scratch).name == "docker"
    with pytest.raises(SandboxError, match="bubblewrap is not installed"):
        choose_sandbox("native", scratch)


def test_with_neither_the_error_gives_both_cures(scratch, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=r"bubblewrap is not.*No Docker engine answers.*No such file.*Start Docker"):
        choose_sandbox("auto", scratch)


def test_check_describes_an_engine_that_works(engine, scratch):
    assert docker.check(scratch) == "Docker 0.0-stand-in, linux/amd64"
    assert engine.containers == {}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"sees_our_files": False}, "bind source path does not exist.*at the same path"),
        ({"pull_error": "toomanyrequests"}, "could not pull .*toomanyrequests"),
        ({"info": {"OSType": "windows"}}, "Linux containers"),
        ({"info": {"OSType": "linux", "MemoryLimit": False}}, "cannot limit"),
    ],
)
def test_an_engine_that_answers_but_cannot_do_the_work_is_found_out(engine, scratch, fault, words):
    vars(engine).update(fault)
    with pytest.raises(SandboxError, match=words):
        docker.check(scratch)


def test_a_container_is_confined_and_runs_an_image_by_its_id(engine, docker_sandbox):
    image = build(docker_sandbox, "mkdir /opt/tool && echo hello > /opt/tool/file")
    limits = Limits(memory_bytes=1 << 30, processes=10)
    assert docker_sandbox.run(Command("cat /opt/tool/file", limits=limits, image=image)).output == b"hello\n"
    config = engine.created[-1]
    assert (config["Image"], config["User"]) == (image.id, f"{os.getuid()}:{os.getgid()}")
    wanted = {"NetworkMode": "none", "CapDrop": ["ALL"], "SecurityOpt": ["no-new-privileges"], "ReadonlyRootfs": True}
    wanted |= {"Memory": 1 << 30, "MemorySwap": 1 << 30, "PidsLimit": 320}
    assert {name: config["HostConfig"][name] for name in wanted} == wanted
    assert engine.containers == {}


def test_a_proxys_password_reaches_no_test_label_or_dockerfile(engine, scratch, monkeypatch, tmp_path):
    proxy = "http://me:a-long-password@proxy.invalid"
    (tmp_path / "config.json").write_text(json.dumps({"proxies": {"default": {"httpProxy": proxy}}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    sandbox = choose_sandbox("docker", scratch)
    output = sandbox.run(Command("env", image=build(sandbox, "true"))).output.decode()
    (built,) = engine.builds
    assert "a-long-password" in built.pop("buildargs")
    assert "a-long-password" not in output + json.dumps([engine.created, built])


def test_status_137_alone_is_neither_a_time_out_nor_want_of_memory(docker_sandbox):
    finished = docker_sandbox.run(Command("exit 137"))
    assert (finished.exit_code, finished.exceeded) == (137, None)


def test_processor_time_is_measured_and_kept_out_of_the_output(docker_sandbox):
    finished = docker_sandbox.run(Command("for ((i = 0; i < 50000; i++)); do :; done; printf done"))
    assert (finished.output, finished.cpu_seconds > 0.01) == (b"done", True)


def test_a_script_may_be_longer_than_an_argument(docker_sandbox):
    assert docker_sandbox.run(Command(f": {'x' * 200_000}; echo ran")).output == b"ran\n"


def test_a_single_file_is_mounted_from_within_the_home(engine, docker_sandbox, scratch, tmp_path):
    (tmp_path / "bundle.pem").write_text("certificates")
    finished = docker_sandbox.run(Command("cat /bundle", (Mount(tmp_path / "bundle.pem", "/bundle"),)))
    assert finished.output == b"certificates"
    assert all(Path(each["Source"]).is_relative_to(scratch) for each in engine.created[-1]["HostConfig"]["Mounts"])


def test_images_share_layers_and_are_built_once(engine, docker_sandbox):
    first, second = build(docker_sandbox, "echo shared", "echo one"), build(docker_sandbox, "echo shared", "echo two")
    assert (first.id != second.id, first.platform) == (True, "linux/amd64")
    assert b"\none\n" in first.log
    assert build(docker_sandbox, "echo shared", "echo one") == first
    assert (engine.steps_run, len(engine.builds)) == (["echo shared", "echo one", "echo two"], 2)


def test_a_failed_step_is_a_set_up_error_with_its_cause_and_log(docker_sandbox):
    with pytest.raises(SetupError, match="Unable to locate package libnothing-dev") as caught:
        build(docker_sandbox, "echo earlier", "apt-get install -y libnothing-dev")
    assert b"\nearlier\n" in caught.value.log


def test_a_silent_build_ends_at_a_stop_and_at_its_time_limit(docker_sandbox, monkeypatch):
    stop = threading.Event()
    threading.Timer(0.3, stop.set).start()
    with pytest.raises(CancelledError):
        build(docker_sandbox, "sleep 600", stop=stop)
    monkeypatch.setattr(docker_images, "BUILD_SECONDS", 0.3)
    with pytest.raises(SetupError, match="time limit"):
        build(docker_sandbox, "sleep 600")


def test_an_engine_that_loses_the_container_is_an_error_and_not_a_result(engine, docker_sandbox):
    def lose():
        until(lambda: any(each.state["Running"] for each in list(engine.containers.values())))
        engine.containers.popitem()[1].killed.set()

    threading.Thread(target=lose).start()
    with pytest.raises(SandboxError, match="No such container"):
        docker_sandbox.run(Command("sleep 600"))


def test_the_container_of_a_killed_process_is_removed_and_no_other(engine, docker_sandbox, scratch):
    code = (
        "import pathlib, sys; from harness.sandbox import base, docker\n"
        "docker.open_sandbox(pathlib.Path(sys.argv[1])).run(base.Command('sleep 600', variables={'LONG': '1'}))"
    )
    api, image = docker_sandbox.engine.api, docker_sandbox.base.id
    foreign = ({}, {HOME_LABEL: "another", RUN_LABEL: "scratch-gone"}, {HOME_LABEL: docker_sandbox.engine.home})
    others = {api.create_container(image, "true", labels=each, host_config={})["Id"] for each in foreign}
    with subprocess.Popen([sys.executable, "-c", code, scratch], cwd=Path(__file__).parents[3]) as process:
        try:
            until(lambda: "LONG=1" in (engine.created[-1].get("Env") or ()))
            assert remove_orphans(docker_sandbox.engine) == []
        finally:
            process.kill()
    assert len(remove_orphans(docker_sandbox.engine, dry_run=True)) == 1
    choose_sandbox("docker", scratch)
    assert set(engine.containers) == others


def test_only_this_homes_unneeded_images_are_removed_and_none_during_a_job(engine, docker_sandbox, tmp_path):
    needed, spare = build(docker_sandbox, "echo needed"), build(docker_sandbox, "echo spare")
    foreign = build(choose_sandbox("docker", tmp_path), "echo spare")
    with docker_sandbox.images.kept(threading.Event()):
        assert remove_images(docker_sandbox.engine, set) == []
    assert remove_images(docker_sandbox.engine, lambda: {needed.id}) == [spare.id]
    assert set(engine.tags.values()) == {docker_sandbox.base.id, needed.id, foreign.id}


def test_a_container_that_is_killed_from_outside_is_an_error_and_not_a_result(engine, docker_sandbox):
    def kill():
        until(lambda: any(each.state["Running"] for each in list(engine.containers.values())))
        time.sleep(0.3)
        next(iter(engine.containers.values())).killed.set()

    threading.Thread(target=kill).start()
    with pytest.raises(SandboxError):
        docker_sandbox.run(Command("sleep 600"))


def test_an_engines_full_disk_is_not_the_recipes_fault(docker_sandbox):
    with pytest.raises(SandboxError, match="disk and network"):
        build(docker_sandbox, "echo No space left on device; false")
