"""An environment record's image, and a host for its scripts."""

import json
from pathlib import Path

from harness.sandbox.base import Mount
from tests import featurebench
from tests.images import Image


class ReplayedImage:
    def __init__(self, sandbox, folder, record):
        self.image, self.folder, self.record = Image(sandbox, folder), folder, record
        (folder / "exchange").mkdir()

    def build(self):
        source = Path(self.record["repository"])
        self.image.build(self.record["dockerfile"], [self.record["language"]], Mount(source, str(source)))
        return self

    def ask(self, action, *ids, first=""):
        """In a fresh container, where `first` runs before the activation."""
        exchange = self.folder / "exchange"
        (exchange / "response").unlink(missing_ok=True)
        (exchange / "request").write_text(json.dumps({"action": action, "test_ids": ids}))
        for name in ("activation", "runner"):
            (exchange / name).write_text(self.record["runtime"][name])
        script = (
            f"set -euo pipefail; {first or ':'}; cd /; source /exchange/activation; [[ $PWD = /testbed ]]\n"
            + ("" if first else "[[ -z $(git status --porcelain | tee /dev/stderr) ]]\n")
            + "bash /exchange/runner --request /exchange/request --response /exchange/response"
        )
        finished = self.image.run(script, Mount(exchange, "/exchange", "write"))
        assert finished.exit_code == 0, finished.output[-3000:].decode(errors="replace")
        return featurebench.Response.model_validate_json((exchange / "response").read_bytes())
