"""Drafts of a statement, for a task whose own leaks or says too little."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from harness.llm import Model, quoted
from harness.records import Finding


@dataclass(frozen=True)
class Material:
    statement: str
    language: str
    gold_patch: bytes
    test_patch: bytes
    failures: Mapping[str, str]
    screen: Callable[[str], Sequence[Finding]]


class Issue(BaseModel):
    title: str
    body: str


def draft_from_tests(material: Material) -> str:
    return ""


def draft_with_model(model: Model, material: Material) -> str:
    issue = model.ask("Rewrite this as an issue report.", quoted("STATEMENT", material.statement, 8000), Issue)
    return f"{issue.title}\n\n{issue.body}"
