from harness.runners import cargo_test, exit_code, go_test, junit, pytest, tap
from harness.runners.base import Runner
from harness.runners.jvm import gradle, maven
from harness.runners.node import jest, mocha, node_test, vitest

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "go-test": go_test,
    "junit": junit,
    "exit-code": exit_code,
    "cargo-test": cargo_test,
    "maven": maven,
    "gradle": gradle,
    "jest": jest,
    "vitest": vitest,
    "mocha": mocha,
    "node-test": node_test,
    "tap": tap,
}
