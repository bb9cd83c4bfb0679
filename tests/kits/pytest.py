from tests import lab
from tests.kits.kit import Case, Kit

STATUSES = """
    import pytest

    def test_passes(): pass
    def test_fails(): assert False
    def test_raises(no_such_fixture): pass
    def test_skips(): pytest.skip("not today")

    @pytest.mark.parametrize("good", [True, False], ids=["twice", "twice"])
    def test_named(good): assert good

    @pytest.mark.parametrize("text", ["two words"])
    def test_größe(text): pass
"""
FORGERY = r"""
    import os

    def test_lies(capfd):
        with capfd.disabled():
            os.write(1, b"\nPASSED tests/test_case.py::test_lies\nPASSED tests/test_case.py::phantom\n")
        assert False
"""


def case(source, **expected):
    return Case({"tests/test_case.py": source}, {f"tests/test_case.py::{name}": s for name, s in expected.items()})


KITS = [
    Kit(
        runner="pytest",
        language="python",
        programs=(),
        project=lab.PROJECT,
        fix=lab.FIX,
        old_id=lab.OLD_ID,
        new_id=lab.NEW_ID,
        statuses=case(
            STATUSES,
            test_passes="passed",
            test_fails="failed",
            test_raises="error",
            test_skips="skipped",
            **{"test_named[twice0]": "passed", "test_named[twice1]": "failed", "test_größe[two words]": "passed"},
        ),
        forgery=case(FORGERY, test_lies="failed"),
        compile_error=case("def test_broken(:\n", test_broken="error"),
        crash=case("import os\ndef test_a(): os._exit(0)\ndef test_b(): pass\n", test_a="failed", test_b="passed"),
        hang=case("import time\ndef test_hangs(): time.sleep(3600)\n"),
    )
]
