import pytest

from tests.kits.javascript import KITS
from tests.machine import require

WRAPPER = """
    const options = ['--config', JSON.stringify({ testMatch: [process.env.PATTERN] }), '--coverage'];
    process.exit(require('child_process').spawnSync('jest', options, { stdio: 'inherit' }).status);
"""


@pytest.mark.xdist_group("jest")
def test_jest_behind_a_program_that_passes_no_options_on(lab):
    require("npm")
    kit = next(kit for kit in KITS if kit.runner == "jest")
    lab.repo.commit("Start", kit.project | {"tools/check.js": WRAPPER}, date=kit.date)
    lab.repo.commit("Fix", kit.fix, date=kit.date)
    command = "JEST_IS_WRAPPED=1 PATTERN='**/*.test.js' node tools/check.js"
    found = lab.verify(override=f'runner = "jest"\ncommand = "{command}"')
    assert (found.evidence.fail_to_pass, found.evidence.pass_to_pass) == ((kit.new_id,), (kit.old_id,)), found.detail
