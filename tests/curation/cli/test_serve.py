import os
import signal
import socket
import urllib.request

from tests.program import descendants, ended, eventually


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return response.status


def test_it_serves_on_the_given_address_until_ctrl_c(program):
    with program.started("serve", "--host", "127.0.0.2", "--port", "0") as server:
        link = server.stdout.readline().split()[-1]
        address = link.partition("/sign-in/")[0]
        assert address.startswith("http://127.0.0.2:")
        assert fetch(f"{address}/healthz") == 200
        assert program.run("user", "add", "ada", "--role", "reviewer").stdout.startswith(address)

        workers = eventually(lambda: descendants(server))
        (worker,) = eventually(lambda: program.rows("worker"))
        assert os.getpriority(os.PRIO_PROCESS, int(worker["name"].rpartition(":")[2])) == min(19, os.nice(0) + 5)
        os.killpg(server.pid, signal.SIGINT)
        assert "Traceback" not in server.communicate()[1]
        assert server.returncode == 0
        assert ended(workers)


def test_a_taken_port_is_named_before_anything_is_queued(program):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is in use" in program.run("serve", "--sample", "--port", port, status=1).stderr
    assert program.rows("job") == []


def test_a_repository_that_is_not_there_stops_the_start(program, tmp_path):
    assert "missing" in program.run("serve", "--port", "0", "--mine", tmp_path / "missing", status=1).stderr
