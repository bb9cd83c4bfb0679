import pytest

from harness import hub
from harness.errors import PatchmillError
from harness.hub.layout import choose
from tests.hub_server import TOKEN, hub_server

CARD = b"""---
license: mit
configs:
- config_name: default
  data_files:
  - {split: dev, path: data/dev-*}
  - {split: test, path: data/test-*}
- config_name: lite
  data_files: lite/*.jsonl
---
"""
FILES = {
    "README.md": CARD,
    "data/dev-00000-of-00001.parquet": b"dev",
    "data/test-00001-of-00002.parquet": b"second",
    "data/test-00000-of-00002.parquet": b"first",
    "lite/rows.jsonl": b"lite",
    "bugs.py": b"raise SystemExit",
}


@pytest.fixture
def server():
    with hub_server() as running:
        yield running


def test_it_downloads_only_the_shards_of_one_split_in_order(server, tmp_path):
    stored = server.add("acme/bugs", FILES, private=True)
    found = hub.download("acme/bugs", tmp_path)
    assert (found.config, found.split, found.licence, found.revision) == ("default", "test", "MIT", stored.sha)
    assert [path.read_bytes() for path in found.files] == [b"first", b"second"]
    assert not any("bugs.py" in path or "dev-" in path or "agent" in path for _, path in server.requests)
    assert hub.download("acme/bugs", tmp_path, config="lite").files[0].read_bytes() == b"lite"


@pytest.mark.parametrize(
    ("header", "gated", "licence"),
    [
        ("license: cc-by-nc-4.0", False, "CC-BY-NC-4.0"),
        ("license: [mit, other]", False, "LicenseRef-other AND MIT"),
        ("license: [mit, unknown]", False, "LicenseRef-other AND MIT"),
        ("license: unknown", False, ""),
        ("pretty_name: Bugs", False, ""),
        ("license: mit", True, "LicenseRef-gated AND MIT"),
    ],
)
def test_the_cards_licence_is_given_in_spdx(server, tmp_path, header, gated, licence):
    server.add("acme/bugs", {"README.md": f"---\n{header}\n---".encode(), "rows.csv": b"a"}, gated=gated)
    assert hub.download("acme/bugs", tmp_path).licence == licence


@pytest.mark.parametrize(
    ("files", "config", "split", "chosen"),
    [
        (["data/lite-00000-of-00001.parquet", "data/full-00000-of-00001.parquet"], None, "lite", [0]),
        (["train.jsonl", "test.jsonl", "dataset_infos.json"], None, None, [1]),
        (["go/gin.jsonl", "java/gson.jsonl.gz", "latest.png"], None, None, [0, 1]),
        (["go/gin.jsonl", "java/gson.jsonl"], "java", None, [1]),
    ],
)
def test_without_configs_the_names_of_the_files_decide(files, config, split, chosen):
    assert choose(None, files, config, split)[2] == [files[index] for index in chosen]


@pytest.mark.parametrize(
    ("name", "asked", "words"),
    [
        ("acme/bugs", {"split": "train"}, "no split 'train'. Give `--split` with one of: dev, test"),
        ("acme/bugs", {"config": "full"}, "one of: default, lite"),
        ("acme/bugs", {"revision": "v9"}, "no such revision"),
        ("acme/hidden", {}, "a private one needs HF_TOKEN"),
        ("acme/gated", {}, "Accept its terms"),
        ("acme/script", {}, "no Parquet, JSON or CSV file"),
        ("acme/../bugs", {}, "Write it as OWNER/NAME"),
    ],
)
def test_a_refusal_names_the_next_step(server, tmp_path, monkeypatch, name, asked, words):
    server.add("acme/bugs", FILES)
    server.add("acme/hidden", FILES, private=True)
    server.add("acme/gated", FILES, gated=True)
    server.add("acme/script", {"script.py": b""})
    with monkeypatch.context() as patch, pytest.raises(PatchmillError, match=words):  # noqa: PT012
        patch.delenv("HF_TOKEN")
        hub.download(name, tmp_path, **asked)


def test_a_file_name_cannot_lead_out_of_the_folder(server, tmp_path):
    server.add("acme/bugs", {"../rows.jsonl": b"{}", "a/../../rows.jsonl": b"{}"})
    with pytest.raises(PatchmillError):
        hub.download("acme/bugs", tmp_path / "in")
    assert not (tmp_path / "rows.jsonl").exists()


def test_a_token_that_the_hub_repeats_is_not_passed_on(server, tmp_path):
    server.failures["/api/"] = (403, f"{TOKEN} may not")
    with pytest.raises(PatchmillError, match=r"403 for acme/bugs \(\*\*\* may not") as caught:
        hub.download("acme/bugs", tmp_path)
    assert TOKEN not in str(caught.value)
    assert caught.value.__cause__ is None
