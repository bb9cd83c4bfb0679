"""From the sample repository to a score, as a user types it."""

import json
import subprocess
import tomllib

import pytest

from curation import sample
from tests.program import Program


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return sample.create(tmp_path_factory.mktemp("repositories") / "sample")


@pytest.fixture(scope="module")
def mined(tmp_path_factory, repository):
    program = Program(tmp_path_factory.mktemp("home"))
    return program, {line["subject"]: line for line in program.json("mine", repository)}


@pytest.fixture(scope="module")
def sound_fix(mined):
    return mined[1]["Keep accented letters in page addresses"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory, mined):
    folder = tmp_path_factory.mktemp("export") / "dataset"
    return folder, mined[0].run("export", "--out", folder, "--status", "verified")


def test_the_sample_has_the_same_hashes_whatever_the_users_git_settings(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GIT_AUTHOR_NAME", "someone")
    again = sample.create(sample.create(tmp_path / "sample"))
    assert (again / ".git/refs/heads/main").read_text() == (repository / ".git/refs/heads/main").read_text()
    assert (again / "wordwork/titles.py").is_file()


def test_each_commit_of_the_sample_gets_the_outcome_that_it_was_written_for(mined, sound_fix):
    program, lines = mined
    assert {subject: (line["reason"], line["leaks"]) for subject, line in lines.items()} == {
        "Start wordwork": ("no_parent", False),
        "Keep accented letters in page addresses": (None, False),
        "Count words with the standard library": ("no_fail_to_pass", False),
        "Fix the overflow in truncate()": (None, True),
        "Stop reordering the caller's word list": ("flaky", False),
        "Show an example in the README": ("no_test_change", False),
    }
    assert sound_fix["fail_to_pass"] == ["tests/test_titles.py::test_accented_letters_are_kept_without_their_accents"]
    job = program.rows("job")[0]
    assert (job["state"], job["done"], job["total"]) == ("done", 6, 6)


def test_mining_again_shows_the_funnel_and_makes_no_second_task(mined, repository, sound_fix):
    program, _ = mined
    report = " ".join(program.run("mine", repository).stdout.split())
    for expected in (
        sound_fix["id"],
        "6 commits",
        "4 candidates",
        "2 verified",
        "1 releasable",
        "patchmill serve",
    ):
        assert expected in report
    assert len(program.rows("task")) == 2


def test_commits_are_chosen_by_date_or_by_hash(mined, repository, sound_fix):
    program, _ = mined
    assert len(program.json("mine", repository, "--since", "2025-06-06")) == 2
    [line] = program.json("mine", repository, "--commit", sound_fix["commit"][:10])
    assert line["id"] == sound_fix["id"]


def test_a_task_verifies_again(mined, sound_fix):
    assert "1 of 1 task verified" in mined[0].run("verify", sound_fix["id"]).stdout


def test_export_says_which_task_leaks(mined, dataset):
    folder, done = dataset
    assert done.stdout == f"Wrote 1 task to {folder}\n"
    assert mined[1]["Fix the overflow in truncate()"]["id"] in done.stderr


def test_a_patch_made_in_a_checkout_is_scored_from_the_export_alone(mined, sound_fix, dataset, repository, tmp_path):
    work = tmp_path / "work"
    mined[0].run("checkout", sound_fix["id"], work)
    (work / "wordwork/titles.py").write_text((repository / "wordwork/titles.py").read_text())
    patch = subprocess.run(["git", "diff"], cwd=work, capture_output=True, text=True, check=True).stdout
    predictions = tmp_path / "predictions.jsonl"
    predictions.write_text(
        "".join(
            json.dumps({"instance_id": sound_fix["id"], "model_name_or_path": model, "model_patch": text}) + "\n"
            for model, text in [("diligent", patch), ("idle", "")]
        )
    )

    stranger = Program(tmp_path / "empty-home", first_use=True)
    score = ("score", predictions, "--dataset", dataset[0], "--repo", f"sample={repository}")
    lines = stranger.json(*score)
    assert {line["model"]: line["verdict"] for line in lines} == {
        "diligent": "resolved",
        "idle": "empty_patch",
    }
    assert {"id", "introduced_bug", "failed_fail_to_pass", "failed_pass_to_pass", "tampering"} < set(lines[0])
    assert "diligent: resolved 1 of 1 graded prediction (100.0%)" in stranger.run(*score).stdout


def test_an_override_is_stored_and_cleared(program, repository, tmp_path):
    by_rules = program.run("recipe", repository).stdout
    assert tomllib.loads(by_rules)
    assert not program.rows("repository")
    override = tmp_path / "override.toml"
    override.write_text('build = ["echo overridden"]\n[components.wbe]\n', encoding="utf-16", newline="\r\n")
    overridden = program.run("recipe", repository, "--set", override).stdout
    assert ("echo overridden" in overridden, "'wbe' matches none" in overridden) == (True, True)
    assert program.run("recipe", repository, "--clear").stdout == by_rules
    program.run("mine", repository, "--last", "1", "--recipe", override)
    assert "echo overridden" in program.rows("repository")[0]["override"]


def test_what_cannot_be_done_exits_with_1_and_keeps_stdout_empty(mined, repository, tmp_path):
    program, _ = mined
    missing = tmp_path / "missing"
    for arguments in [
        ("mine", missing),
        ("mine", repository, "--recipe", missing),
        ("verify", "missing"),
        ("checkout", "missing", tmp_path / "work"),
        ("score", missing),
    ]:
        done = program.run(*arguments, "--json", status=1)
        assert done.stdout == ""
        assert "missing" in done.stderr.partition("error: ")[2]
