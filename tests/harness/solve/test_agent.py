"""Agents at work on one verified task, in the real sandbox."""

import json
import shlex
import threading
import zipfile
from dataclasses import replace

import pytest

from harness.environments.cache import Environments
from harness.environments.disk import Disk
from harness.errors import CancelledError, PatchmillError
from harness.git.store import open_store
from harness.sandbox.base import Command, Limits, Mount
from harness.sandbox.unconfined import Unconfined
from harness.solve.agent import solve_with_agent
from harness.solve.programs import host_files, resolved
from harness.solve.records import Agent, Usage
from harness.states import States
from harness.workspace import Workspace
from tests.harnesses import python_of
from tests.lab import BUGGY, FIXED, NEW_TEST, Lab
from tests.machine import missing
from tests.model_server import KEY, model_server, running
from tests.repos import Repo

pytestmark = pytest.mark.xdist_group("agent")

HOPELESS = "def test_hopeless():\n    assert False\n"
MARKED_FIX = {
    "shop.py": FIXED + "# marker-of-the-fix\n",
    "tests/test_new.py": NEW_TEST + HOPELESS + "# marker-of-the-tests\n",
}
# As a recipe may: the environment that verified the task has a copy of the fixed tree.
OVERRIDE = """
extra_install = ['cp -r . "$PATCHMILL_ENV/kept"']
extra_build = ["mkdir -p dist && cp shop.py dist"]
[[services]]
name = "clock"
start = "touch $TMPDIR/ticking; sleep 600"
ready = "test -e $TMPDIR/ticking"
"""
REPAIR = r"sed -i 's/prices\[1:\]/prices/' shop.py"
SEARCH = "grep -rlsE 'marker-of-the-(fix|tests)' / --exclude-dir={proc,dev,usr,lib} | sed 's/^/FOUND /'"
MINI = (
    'mini --yolo --exit-immediately --model "openai/$PATCHMILL_MODEL" --output "$PATCHMILL_TRAJECTORY" '
    '--task "$(cat) Run the tests with $PATCHMILL_TEST_COMMAND."'
)
MINI_VARIABLES = {
    "MSWEA_CONFIGURED": "1",
    "MSWEA_COST_TRACKING": "ignore_errors",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


@pytest.fixture(scope="module")
def task(tmp_path_factory, shared_folder, native_sandbox):
    folder = tmp_path_factory.mktemp("task")
    caches = (folder / "environments/shop", shared_folder / "downloads", shared_folder / "toolchains")
    lab = Lab(Repo(folder / "shop"), folder, Environments(*caches, native_sandbox, threading.Event()))
    assert lab.try_fix(base={"tests/test_broken.py": HOPELESS}, fix=MARKED_FIX, override=OVERRIDE).reason is None
    return lab


def solve(task, command, model=None, **settings):
    return solve_with_agent(task.site, task.gold, Agent(command, **{"seconds": 120} | settings), model)


def output_of(solution):
    return solution.transcript.decode().partition("===== Output\n")[2].partition("===== Model calls")[0]


def posting(body, route="chat/completions"):
    program = (
        "import os, sys, urllib.request as u; "
        "print(u.urlopen(os.environ['OPENAI_BASE_URL'] + '/' + sys.argv[1], sys.argv[2].encode()).read())"
    )
    return shlex.join(["python", "-c", program, route, json.dumps(body)])


def test_mini_swe_agent_solves_the_task(task, monkeypatch):
    programs = python_of("mini-swe-agent").parent
    if not (programs / "mini").exists():
        missing("mini-swe-agent is not installed. Run scripts/install-harnesses.")
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    mounts = host_files(MINI, (), [task.folder])
    steps = ("cat shop.py", REPAIR, "$PATCHMILL_TEST_COMMAND", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    with model_server(map(running, steps)) as server:
        model = server.model(prices=(1.0, 10.0))
        solution = solve(task, resolved(MINI), model, mounts=mounts, variables=MINI_VARIABLES, seconds=600)

    assert solution.ending == "finished", solution.transcript.decode()
    assert task.grade(solution.patch).verdict == "resolved"
    assert "Count the first price" in server.requests[0]["messages"][1]["content"]
    assert "1 passed, 1 deselected" in server.requests[3]["messages"][-1]["content"]
    assert solution.usage == Usage(4000, 400, pytest.approx(0.008))
    assert {headers["Authorization"] for _, headers in server.heads} == {f"Bearer {KEY}"}
    text = solution.transcript.decode()
    assert "--- call 4, answer" in text
    assert '"exit_status": "Submitted"' in text.partition("===== Trajectory")[2]
    assert KEY not in text


def test_a_snooper_finds_no_fix_no_hidden_test_no_history_and_no_other_server(task):
    candidate = task.gold.candidate
    fixed_file = task.repo.git("rev-parse", "HEAD:shop.py").decode().strip()
    with model_server([]) as model, model_server([]) as other:
        snoop = f"""
            {SEARCH}
            for id in $IDS; do git cat-file -e $id 2> /dev/null && echo FOUND object; done
            [ $(git log --all --reflog --oneline | wc -l) = 1 ] || echo FOUND history
            (: < /dev/tcp/127.0.0.1/{other.server_port}) 2> /dev/null && echo FOUND server
            (: < /dev/tcp/127.0.0.1/{model.server_port}) 2> /dev/null && echo FOUND model
        """
        ids = {"IDS": f"{candidate.commit} {candidate.base_commit} {fixed_file}"}
        seen = output_of(solve(task, snoop + "echo searched", model.model(), variables=ids))
        told = output_of(solve(task, "env; cat /proc/1/cmdline /proc/self/mountinfo /patchmill/task/*", model.model()))

        # The controls: the same search in the verifying environment, and in a clone with the host's network.
        with open_store(task.site.mirror, task.site.scratch) as store:
            states, recipe = States(store, candidate), task.gold.setup.recipe
            (component,) = recipe.components
            usual = task.site.environments.get(component, store, states.after, task.gold.setup.locks[component.name])
            workspace = Workspace(task.site, store, states.start, recipe, {component.name: usual})
            in_usual = workspace.execute(component, SEARCH, Limits()).output.decode()
        clone = Command(f"cd /clone; {snoop}", (Mount(task.repo.path, "/clone"),), ids, network=True)
        in_clone = task.site.sandbox.run(clone).output.decode()

    assert seen.strip() == "searched"
    assert "run-tests" in told
    assert [
        secret for secret in (candidate.commit[:7], candidate.base_commit[:7], "test_new", KEY) if secret in told
    ] == []
    assert {"FOUND /env/kept/shop.py", "FOUND /env/kept/tests/test_new.py"} <= set(in_usual.splitlines())
    assert {"FOUND object", "FOUND history", "FOUND server", "FOUND model"} <= set(in_clone.splitlines())


def test_an_injected_bug_does_not_get_the_environment_of_its_base_commit(task):
    mined = task.gold.candidate
    removal = task.repo.patch(mined.commit, {"shop.py": BUGGY})
    injected = replace(mined, base_commit=mined.commit, bug_patch=removal, test_patch=b"", commit="")
    agent = Agent(f"{SEARCH}; $PATCHMILL_TEST_COMMAND | tail -1")
    seen = output_of(solve_with_agent(task.site, replace(task.gold, candidate=injected), agent, None))
    assert "1 failed, 1 passed" in seen
    # Its tests are part of its starting state.
    assert [line for line in seen.splitlines() if "FOUND" in line and "test_new" not in line] == []


def test_a_later_release_among_the_agents_packages_is_hidden(task, tmp_path):
    for name, source in (("shop", FIXED.replace("sum(", "fsum(")), ("other", "def total(prices):\n    pass\n")):
        (package := tmp_path / "site-packages" / name).mkdir(parents=True)
        (package / "shop.py").write_text(source)
        (package / "CHANGES").write_text(name)
    solution = solve(task, f"cat {tmp_path}/site-packages/*/CHANGES", mounts=(tmp_path,))
    assert output_of(solution).strip() == "other"
    assert f"{tmp_path}/site-packages/shop." in solution.detail
    with pytest.raises(PatchmillError, match="hidden because it may hold the task's fix"):
        solve(task, f"cat {tmp_path}/site-packages/shop/shop.py", mounts=(tmp_path,))


def test_the_agent_gets_a_clean_built_repository_and_leaves_nothing_behind(task):
    look = """
        cmp - "$PATCHMILL_STATEMENT" && cat "$PATCHMILL_STATEMENT"; echo; git status --short
        ls dist /tmp/ticking /build-cache; echo "[$OPENAI_BASE_URL] $GREETING $MY_TOKEN"; python -c 'import shop'
        touch /build-cache/left dist/left; ! touch /env/left 2> /dev/null
    """
    variables = {"GREETING": "it's $me", "MY_TOKEN": "0123456789"}
    first, second = (solve(task, look, variables=variables) for _ in range(2))
    expected = "Count the first price /tmp/ticking /build-cache: dist: shop.py [] it's $me [key]"
    assert " ".join(output_of(first).split()) == " ".join(output_of(second).split()) == expected
    assert (first.ending, first.patch, first.usage) == ("finished", b"", Usage())
    assert list(task.site.scratch.glob("scratch-*")) == []


def test_a_time_out_keeps_the_diff_so_far(task):
    solution = solve(task, f"{REPAIR}; sleep 600", seconds=3)
    assert (solution.ending, solution.detail) == ("timeout", "The agent went over the time limit of 3 s.")
    assert b"+    return sum(prices)\n" in solution.patch


def test_a_failing_agent_is_a_result_and_its_trajectory_is_no_link(task):
    solution = solve(task, f"{REPAIR}; ln -s {task.repo.path}/shop.py $PATCHMILL_TRAJECTORY; exit 3")
    assert (solution.ending, bool(solution.patch)) == ("failed", True)
    assert b"marker-of" not in solution.transcript


@pytest.mark.parametrize(
    ("command", "replies", "said"),
    [
        ("no-such-$MY_KEY", [], r"cannot be run .*no-such-\[key\]: command not found"),
        ("python missing.py", [], "cannot be run .*can't open file"),
        (posting({}) + "; true", [401], "None of the agent's model calls was answered. .* refused the key"),
        (f"{posting({})}; {REPAIR}; {posting({})}", ["fine", 503], "last model call failed.* answered 503"),
        (posting({"web_search_options": {}}) + "; true", [], "Every model call of the agent was refused"),
    ],
    ids=["not found", "no script", "wrong key", "server gone", "refused"],
)
def test_faults_that_are_not_the_agents_are_raised(task, command, replies, said):
    with model_server(replies) as server, pytest.raises(PatchmillError, match=said):
        solve(task, command, server.model(), variables={"MY_KEY": "0123456789"})


@pytest.mark.parametrize("replies", [["fine", 400], [413, 413]], ids=["later", "at once"])
def test_a_request_that_outgrows_the_model_is_the_agents_fault(task, replies):
    with model_server(replies) as server:
        assert solve(task, f"{posting({})}; {posting({})}", server.model()).ending == "failed"


def test_a_run_can_be_cancelled(task):
    stop = threading.Event()
    site = replace(task.site, environments=replace(task.site.environments, stop=stop))
    threading.Timer(1, stop.set).start()
    with model_server([]) as server, pytest.raises(CancelledError):
        solve_with_agent(site, task.gold, Agent("sleep 600"), server.model())


def test_an_agent_is_installed_once_and_gc_frees_it(task, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "fixer-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("fixer.py", f"import os\ndef main(): os.system({REPAIR!r})\n")
        wheel.writestr("fixer-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: fixer\nVersion: 1\n")
        wheel.writestr("fixer-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("fixer-1.dist-info/entry_points.txt", "[console_scripts]\nfixer = fixer:main\n")
        wheel.writestr("fixer-1.dist-info/RECORD", "")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    install = "pip install --no-index fixer"
    first = solve(task, "fixer; command -v python", install=install)
    (tmp_path / "fixer-1-py3-none-any.whl").unlink()
    assert solve(task, "fixer", install=install).patch == first.patch != b""
    assert output_of(first).strip() == "/env/venv/bin/python"

    disk = Disk(task.folder / "environments", tmp_path / "downloads", task.site.scratch)
    assert "agent:." in [each.component for each in disk.collect(0, dry_run=True)[0].removed]
    with pytest.raises(PatchmillError, match=r"agent's install steps failed.*Correct the install command"):
        solve(task, "fixer", install=f"{install}==1")


@pytest.mark.parametrize(
    ("settings", "said"), [({"variables": {"A B": ""}}, "variable's name"), ({"command": " "}, "command is empty")]
)
def test_an_unusable_agent_is_refused(task, settings, said):
    with pytest.raises(PatchmillError, match=said):
        solve(task, **{"command": "true"} | settings)


def test_no_agent_runs_without_a_sandbox(task):
    with pytest.raises(PatchmillError, match="--sandbox none"):
        solve(task.in_own_home(Unconfined()), "true")
