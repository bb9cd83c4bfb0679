from harness.runners import cargo_test, exit_code, go_test, junit, pytest
from harness.runners.base import Runner
from harness.runners.jvm import gradle, maven

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "go-test": go_test,
    "junit": junit,
    "exit-code": exit_code,
    "cargo-test": cargo_test,
    "maven": maven,
    "gradle": gradle,
}
