"""Which of the options in a test script are kept."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.languages.javascript.commands import unquoted


@dataclass(frozen=True)
class _Options:
    """Each is a regular expression for names without their dashes."""

    dropped: str
    """Reports, coverage, bailing, watching, parallel runs and snapshot writing."""
    with_value: str


_JEST = _Options(
    r"b|bail|[cC]overage.*|collectCoverage.*|watch.*|u|updateSnapshot|ci|i|runInBand|w|maxWorkers|reporters|json"
    r"|outputFile|verbose|silent|colors?|cache|cacheDirectory|o|onlyChanged|changedSince|forceExit|detectOpenHandles"
    r"|testResultsProcessor|notify|logHeapUsage|randomize|shard|passWithNoTests",
    r"c|config|env|testEnvironment|rootDir|roots|projects|selectProjects|ignoreProjects|t|testNamePattern|testMatch"
    r"|testRegex|testPath\w+|testTimeout|testRunner|setup\w+|global\w+|preset|w|maxWorkers|reporters|outputFile|shard"
    r"|coverage(Directory|Reporters|Provider|Threshold)|collectCoverageFrom|cacheDirectory|changedSince|transform\w*"
    r"|testResultsProcessor|maxConcurrency|workerIdleMemoryLimit|module\w+",
)
_OPTIONS = {
    "jest": _JEST,
    "vitest": _Options(
        r"run|bail|coverage.*|w|watch|ui|open|u|update|reporter|outputFile.*|silent|changed|shard|passWithNoTests"
        r"|typecheck.*|m(ax|in)-?[wW]orkers",
        r"c|config|r|root|dir|project|environment|mode|pool|t|testNamePattern|exclude|reporter|outputFile.*|bail|shard"
        r"|\w+[tT]imeout|test-timeout|retry|workspace|coverage\.(provider|reporter|include|exclude)|m(ax|in)-?[wW]orkers",
    ),
    "mocha": _Options(
        r"b|bail|w|watch.*|R|reporter|O|reporter-options?|c|colors?|G|growl|parallel|j|jobs|inspect.*",
        r"R|reporter|O|reporter-options?|j|jobs|watch-\w+",
    ),
    "node-test": _Options(
        r"test|test-reporter.*|(experimental-)?test-coverage.*|watch|test-concurrency|test-update-snapshots|test-shard"
        r"|(experimental-)?test-isolation",
        r"r|require|import|(experimental-)?loader|C|conditions|env-file|test-(reporter.*|concurrency|timeout|shard)"
        r"|test-\w+-pattern|test-coverage-\w+|(experimental-)?test-isolation",
    ),
    "tape": _Options("", r"r|require|i|ignore|ignore-pattern"),
    "ava": _Options(
        r"v|verbose|t|tap|w|watch|u|update-snapshots|fail-fast|c|concurrency",
        r"c|concurrency|T|timeout|m|match|config|node-arguments",
    ),
    "tap": _Options(
        r"(?!(node-arg|ts|jsx|t|timeout)$).*",
        r"R|reporter|j|jobs|t|timeout|node-arg|coverage-report|branches|lines|functions|statements|o|output-file",
    ),
}


def divide(program: str, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The options to keep, as written, and the patterns of files. Mocha's patterns stay among its options."""
    known = _OPTIONS[program]
    kept: list[str] = []
    paths: list[str] = []
    left = list(words[program == "vitest" and words[:1] in (["run"], ["watch"], ["dev"]) :])
    left = left[program == "tap" and left[:1] == ["run"] :]
    while left:
        word = left.pop(0)
        if not word.startswith("-"):
            (kept if program == "mocha" else paths).append(word if program == "mocha" else unquoted(word))
            continue
        name, equals, value = word.lstrip("-").partition("=")
        takes_next = re.fullmatch(known.with_value, name) or (left and re.fullmatch(r"true|false|\d+", left[0]))
        option = [word, left.pop(0)] if left and takes_next and not equals else [word]
        if program == "jest" and name.startswith("testPathPattern"):
            paths.append(unquoted(value or option[-1]))
        elif name and not re.fullmatch(known.dropped, name.removeprefix("no-")):
            kept += option
    return kept, paths
