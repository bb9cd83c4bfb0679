"""JUnit XML, as Surefire, Gradle and most other tools write it."""

import io
import shlex
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from harness.records import Status, TestResult

# A test that passed only when it was tried again has failed.
_STATUSES = {
    "error": Status.ERROR,
    "failure": Status.FAILED,
    "flakyError": Status.ERROR,
    "flakyFailure": Status.FAILED,
    "skipped": Status.SKIPPED,
}


@dataclass(frozen=True)
class Case:
    report: str
    """The XML file that holds it."""
    suite: str
    classname: str
    name: str
    file: str
    result: TestResult


def around(command: str, pattern: str) -> str:
    """Bash that runs the command, and makes the report of the files it wrote that match the pattern (`**` works)."""
    matching = (
        f'IFS=; pattern={shlex.quote(pattern)}; for path in $pattern; do [[ -f $path ]] && printf "%s\\0" "$path"; done'
    )
    listing = f"(shopt -s globstar nullglob; {matching})"
    return (
        f"{listing} | xargs -0 rm -f --\n"
        f"(eval {shlex.quote(command)}); status=$?\n"
        f'{listing} | tar --create --dereference --null --files-from=- --file="$PATCHMILL_REPORT/report"\n'
        "exit $status"
    )


def files_in(report: bytes) -> dict[str, bytes]:
    """The members of a report that `around` made."""
    try:
        with tarfile.open(fileobj=io.BytesIO(report), mode="r:") as archive:
            members = (each for each in archive if each.isreg() and not each.issparse())
            return {each.name: file.read() for each in members if (file := archive.extractfile(each))}
    except (tarfile.TarError, ValueError):
        return {}


def read_cases(path: str, content: bytes) -> list[Case] | None:
    """None if the file is cut short, or is not XML."""
    try:
        return list(_cases(path, ElementTree.fromstring(content.lstrip()), "", ""))
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError):
        return None


def _cases(path: str, element: Element, suite: str, file: str) -> Iterator[Case]:
    file = element.get("file") or element.get("filepath") or file
    if element.tag == "testcase":
        yield Case(path, suite, element.get("classname", ""), element.get("name", ""), file, _result(element))
    elif element.tag in ("testsuite", "testsuites"):
        for child in element:
            yield from _cases(path, child, element.get("name", suite), file)


def _result(case: Element) -> TestResult:
    for tag, status in _STATUSES.items():
        if (found := case.find(tag)) is not None:
            return TestResult(status, "".join(found.itertext()).strip() or found.get("message", ""))
    not_run = case.get("status") in ("notrun", "disabled", "skipped")
    return TestResult(Status.SKIPPED if not_run else Status.PASSED)
