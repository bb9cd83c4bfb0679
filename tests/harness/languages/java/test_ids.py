import shlex

import pytest

from harness.records import Component, Evidence, Status, TestResult
from harness.runners.junit_xml import Case
from harness.runners.jvm import gradle, maven
from harness.runners.jvm.cases import Sources, results_of

FILE = "core/src/test/java/shop/ShopTest.java"
TREE = {
    FILE: b"package shop; class ShopTest {} class Beside {}",
    "web/src/test/java/shop/ShopTest.java": b"package shop;",
}
COMPONENT = Component("java", "17", "maven", "core")


def case(name, classname="shop.ShopTest", status=Status.PASSED):
    return Case("TEST-a.xml", "shop.ShopTest", classname, name, "", TestResult(status, "why"))


def read(*cases):
    return results_of(cases, Sources(COMPONENT, TREE))


@pytest.mark.parametrize(
    ("name", "classname", "expected"),
    [
        ("adds(String, int[])[2]", "shop.ShopTest$Inner", "ShopTest::Inner::adds[2]"),
        ("adds{String}[2]", "shop.ShopTest", "ShopTest::adds[2]"),
        ("adds[shop.Price@1b6d3586, f(x)](12)", "shop.ShopTest", "ShopTest::adds[shop.Price, f(x)]"),
        ("adds", "shop.Beside", "Beside::adds"),
        ("adds", "library.MapTester", "ShopTest::MapTester::adds"),
        ("adds", "A display name", "ShopTest::adds"),
    ],
)
def test_an_id_has_the_file_the_classes_and_what_is_stable_of_the_name(name, classname, expected):
    assert list(read(case(name, classname))[0]) == [f"{FILE}::{expected}"]


def test_repeats_keep_their_numbers_in_whatever_order_they_ran():
    cases = [case("adds[a](9)"), case("adds[a](10)", status=Status.FAILED)]
    assert read(*cases) == read(*reversed(cases))
    assert read(*cases)[0][f"{FILE}::ShopTest::adds[a] #2"].status is Status.FAILED


def test_a_failed_set_up_or_tear_down_is_no_test_and_leaves_no_pass():
    results, load_errors = read(case("adds"), case("", status=Status.ERROR))
    assert {test: result.status for test, result in results.items()} == {f"{FILE}::ShopTest::adds": Status.ERROR}
    assert load_errors == {FILE: "why"}


def test_a_plain_command_leaves_out_what_still_fails():
    evidence = Evidence(
        fail_to_pass=(f"{FILE}::ShopTest::adds[1]",),
        pass_to_pass=(f"{FILE}::ShopTest::takes",),
        still_failing=(f"{FILE}::ShopTest::fails",),
    )
    assert "-Dtest=shop.ShopTest#adds+adds[*]+takes" in shlex.split(maven.plain_command(COMPONENT, (), TREE, evidence))
    selected = [word for word in shlex.split(gradle.plain_command(COMPONENT, (), TREE, evidence)) if "--tests" in word]
    assert selected == [f"--tests=shop.ShopTest.{method}" for method in ("adds", "adds[*]", "takes")]
