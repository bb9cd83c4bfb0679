"""A fault of the machine is never a verdict. The grades of single runs are given, as real ones would be luck."""

import json
import os
import shutil
from unittest.mock import Mock

import pytest

from curation.models import Score
from curation.services import catalogue, grading
from curation.services.options import RunOptions
from curation.services.progress import Progress
from curation.services.scoring import score
from harness.records import Grade, Status, TestResult, Verdict
from tests.lab import BUGGY, FIXED, NEW_ID, OLD_ID

BUG = Grade(Verdict.UNRESOLVED, failed_fail_to_pass=(NEW_ID,), failures={NEW_ID: TestResult(Status.FAILED)})


@pytest.fixture
def verdict_of(stock, tmp_path):
    task, path = stock.real(), tmp_path / "predictions.jsonl"

    def scored(source):
        patch = stock.repo.patch(stock.start, {"shop.py": source}).decode()
        path.write_text(json.dumps({"instance_id": task.public_id, "model_patch": patch}))
        return next(score(path, RunOptions(sandbox="none"), Progress())).grade.verdict

    return scored


@pytest.mark.parametrize(
    ("unpatched", "verdict"),
    [
        (BUG, "resolved"),
        (Grade(Verdict.TIMEOUT, failed_fail_to_pass=(NEW_ID,)), "error"),
        (Grade(Verdict.UNRESOLVED, failed_pass_to_pass=(OLD_ID,)), "error"),
    ],
)
def test_the_run_with_no_patch_must_show_the_bug(verdict_of, monkeypatch, unpatched, verdict):
    monkeypatch.setattr(catalogue, "_seen_failing", lambda *_: False)
    monkeypatch.setattr(grading, "grade", lambda *_: Grade(Verdict.RESOLVED))
    monkeypatch.setattr(grading, "grade_unpatched", lambda *_: unpatched)
    assert verdict_of(BUGGY + "# only a comment\n") == verdict


def test_a_gold_control_vouches_for_no_other_machine(verdict_of, monkeypatch):
    def healthy(site, gold, patch, *_):
        return Grade(Verdict.RESOLVED) if patch == gold.candidate.gold_patch else BUG

    monkeypatch.setattr(grading, "grade", healthy)
    assert verdict_of(BUGGY + "# wrong\n") == "unresolved"
    monkeypatch.setattr(grading, "grade", lambda *_: BUG)
    monkeypatch.setattr("socket.gethostname", lambda: "where-gold-fails")
    assert verdict_of(FIXED + "# right\n") == "error"


def test_a_killed_git_is_not_held_against_the_patch(verdict_of, monkeypatch, tmp_path):
    (git := tmp_path / "bin/git").parent.mkdir()
    git.write_text(f'#!/bin/sh\ncase "$*" in *"apply --cached"*) kill -9 $$;; esac\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", f"{git.parent}:{os.environ['PATH']}")
    monkeypatch.setattr("harness.grade.grader.States", lambda store, candidate: Mock(start=candidate.base_commit))
    assert (verdict_of(FIXED + "# right\n"), Score.objects.count()) == ("error", 0)
