"""The patch that is made of an agent's folder."""

import subprocess

import pytest

from harness.solve.changes import Baseline, UnusableChangesError
from tests.lab import store_of

FILES = {
    ".gitignore": "*.log\n",
    ".gitattributes": "*.bat text eol=crlf\n",
    "a.py": "one\n",
    "run.bat": "one\ntwo\n",
    "lib/b.py": "two\n",
    "lock": "".join(f"line {number}\n" for number in range(20)),
}


@pytest.fixture
def after(repo, tmp_path):
    """Runs a set-up and then an agent's script. Gives each changed path's mode and content, once the patch applies."""
    start = repo.commit("Start", FILES)

    def run(script, setup="true"):
        with store_of(repo, tmp_path) as store:
            folder = store.checkout(start, store.new_path("testbed")).folder
            subprocess.run(["bash", "-ec", setup], cwd=folder, check=True)
            baseline = Baseline(store, start, folder, ["."], ())
            subprocess.run(["bash", "-ec", script], cwd=folder, check=True)
            changes = store.changes(start, store.apply(start, baseline.patch()))
            return {each.path: each.new and (each.new.mode, store.read(each.new)) for each in changes}

    return run


def test_every_kind_of_change_is_kept(after):
    script = r"""
        printf '\0\377' > data.bin; chmod +x a.py; rm -r lib; echo file > lib; ln -s a.py link
        sed -i s/two/2/ run.bat; echo odd > ':(top) ü*'; echo same > lock; touch -r a.py lock
    """
    assert after(script) == {
        "data.bin": ("100644", b"\0\xff"),
        "a.py": ("100755", b"one\n"),
        "lib/b.py": None,
        "lib": ("100644", b"file\n"),
        "link": ("120000", b"a.py"),
        "run.bat": ("100644", b"one\n2\n"),
        ":(top) ü*": ("100644", b"odd\n"),
        "lock": ("100644", b"same\n"),
    }


def test_build_output_caches_and_ignored_files_are_left_out(after):
    script = """
        echo more > dist/more; echo again > stamp; echo x > x.log; cp /bin/true program; mkfifo pipe; touch a.py
        mkdir -p lib/__pycache__ venv out; touch lib/__pycache__/b.pyc venv/pyvenv.cfg venv/x out/x
        echo '*' > out/.gitignore; rm .gitignore
    """
    assert after(script, setup="mkdir dist; touch dist/a.js stamp") == {".gitignore": None}


def test_of_a_file_that_the_setup_rewrote_only_the_agents_edits_count(after):
    setup = "sed -i 's/line 1$/set up/' lock; echo set up >> a.py; rm lib/b.py"
    changed = after("sed -i 's/line 18/edited/' lock; touch a.py", setup)
    assert changed == {"lock": ("100644", FILES["lock"].replace("line 18", "edited").encode())}


def test_nothing_that_the_agent_planted_is_obeyed_or_followed(after, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "b.py").write_text("secret\n")
    script = f"""
        for place in . inner; do
            git init -q $place; git -C $place config core.fsmonitor 'touch {outside}/ran'
            git -C $place config filter.x.clean 'touch {outside}/ran'
        done
        echo '* filter=x' > inner/.gitattributes; echo new > inner/c.py; rm -r lib; ln -s {outside} lib
        echo changed > a.py; chmod 0 a.py inner
    """
    changed = after(script)
    assert set(changed) == {"a.py", "inner/.gitattributes", "inner/c.py", "lib", "lib/b.py"}
    assert (changed["lib"], changed["lib/b.py"]) == (("120000", bytes(outside)), None)
    assert not (outside / "ran").exists()


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("seq 1000000 > huge.txt", r"patch is over 5.*huge\.txt"),
        ("truncate -s 100G sparse", "files that it changed are over"),
        ("seq 5001 | xargs touch", "5,001 files"),
        ("mkdir -p $(printf 'd/%.0s' {1..2500})", "cannot be read"),
    ],
    ids=["patch", "file", "count", "depth"],
)
def test_changes_over_a_limit_are_refused_in_words(after, tmp_path, script, said):
    with pytest.raises(UnusableChangesError, match=said):
        after(script)
    assert list(tmp_path.glob("scratch/scratch-*")) == []
