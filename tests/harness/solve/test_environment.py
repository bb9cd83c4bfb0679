"""An agent's environment holds nothing of a later commit."""

import shlex
from types import SimpleNamespace

import pytest

from harness.errors import PatchmillError, SetupError
from harness.languages.base import Role
from harness.records import Component
from harness.sandbox.base import Mount
from harness.solve.agent import solve_with_agent
from harness.solve.copies import places_to_hide, secrets_of
from harness.solve.environment import environment_for
from harness.solve.recipe import without_files
from harness.solve.records import Agent
from harness.sources.history import candidate_from
from harness.states import States
from tests.kits.rust import KITS
from tests.lab import BUGGY, FIX, FIXED, NEW_TEST, PROJECT, store_of
from tests.machine import require
from tests.repos import Repo


def test_neither_a_shared_download_nor_an_install_that_needs_the_fix_brings_it(lab, tmp_path):
    require("cargo")
    kit, lab = KITS[0], lab.in_own_home()
    lab.site.environments.downloads = downloads = tmp_path / "downloads"
    (downloads / "crates").mkdir(parents=True)
    (downloads / "crates/later-release").write_text(kit.fix["src/lib.rs"])
    lab.repo.commit("Open the shop", kit.project)
    lab.repo.commit("Count the first price", kit.fix | {"added.txt": "prices.iter()"})
    assert lab.verify(override="""extra_install = ['cp -r added.txt src "$PATCHMILL_ENV"']""").reason is None
    assert list(lab.site.environments.folder.glob("*/files/cargo/registry/later-release"))

    command = "grep -rlF 'prices.iter()' /env /testbed /build-cache; ls /env/src; $PATCHMILL_TEST_COMMAND"
    solution = solve_with_agent(lab.site, lab.gold, Agent(command), None)
    assert (solution.ending, solution.detail, solution.patch) == ("finished", "", b"")
    assert b"===== Output\nlib.rs\n" in solution.transcript
    assert b"test tests::doubles ... ok" in solution.transcript


def test_an_install_with_the_fixs_manifests_gets_none_of_its_code(repo, tmp_path):
    names = ("requirements.txt", "setup.py", "shop/requirements.py")
    repo.commit("Open the shop", PROJECT | dict.fromkeys(names, "old\n"))
    repo.commit("Count the first price", FIX | dict.fromkeys(names, "new\n"))
    trees = []

    def get(component, store, tree, lock, alone):
        trees.append([store.files(tree)[name] for name in names])
        raise SetupError("It cannot be installed.")

    with store_of(repo, tmp_path) as store, pytest.raises(SetupError):
        environment_for(
            SimpleNamespace(environments=SimpleNamespace(get=get)),
            States(store, candidate_from(store, store.mirror.commit("HEAD"))),
            Component("python", "3.11", "pytest", install=("pip install .",)),
            "",
        )
    assert trees == [[b"old\n"] * 3, [b"new\n", b"new\n", b"old\n"]]


def test_a_recipe_names_nothing_that_is_added_and_still_runs():
    command = "run --config new.ini --test t/new.py::test_secret 't/new.py::test_it[a b]' --load=./new.ini t/old.py"
    words = tuple(shlex.split(command)[1:])
    component = Component("python", "3.11", "pytest", arguments=words, command=command, build=("cp a new.ini", "make"))
    told = without_files(component, {"new.ini": Role.OTHER, "t/new.py": Role.TEST})
    assert told.command.split() == ["run", *told.arguments] == ["run", "--test", "t/old.py"]
    assert told.build == ("make",)


def test_the_search_hides_whole_packages_and_clones_and_spares_an_earlier_dependency(repo, tmp_path):
    repo.commit("Open the shop", PROJECT)
    repo.commit("Count the first price", FIX | {"tests/test_new.py": NEW_TEST + "    assert shop.total([]) == 0\n"})
    with store_of(repo, tmp_path) as store:
        secrets = secrets_of(States(store, candidate_from(store, store.mirror.commit("HEAD"))))
    system, environment = Repo(tmp_path / "usr"), Repo(tmp_path / "env")
    Repo(system.path / "src/clone").write({"tests/test_new.py": (repo.path / "tests/test_new.py").read_bytes()})
    environment.write({"node_modules/@a/later/lib/shop.py": FIXED, "lib/site-packages/earlier/shop.py": BUGGY})
    environment.write({f"site-packages/{name}": FIXED for name in ("shop.py", "__pycache__/shop.cpython-311.pyc")})
    shown = [Mount(system.path, "/usr"), Mount(environment.path, "/env")]
    hidden = places_to_hide(secrets, shown, (), [environment.path])
    assert set(hidden) == {
        "/usr/src/clone",
        "/env/node_modules/@a/later",
        "/env/site-packages/shop.py",
        "/env/site-packages/__pycache__/shop.cpython-311.pyc",
    }

    (other := Repo(tmp_path / "other")).write({"modules/shop@v1.2.0/shop.py": FIXED})
    with pytest.raises(PatchmillError, match="dependencies holds its fix"):
        places_to_hide(secrets, [Mount(other.path, "/env")], (), [other.path])
