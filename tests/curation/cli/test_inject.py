import json

SHOP = """
    def shipping(weight):
        if weight > 20:
            return 9
        return 4


    def discount(price, percent):
        return price - price * percent // 100


    def greeting(name):
        return "Hello, " + name.strip()


    def unused(number):
        return number + 1
"""
TESTS = """
    import shop

    def test_light_parcel():
        assert shop.shipping(20) == 4

    def test_heavy_parcel():
        assert shop.shipping(21) == 9

    def test_sale():
        assert shop.discount(200, 10) == 180

    def test_welcome():
        assert shop.greeting(" Ada ") == "Hello, Ada"
"""


def test_injected_bugs_become_tasks_that_are_stored_exported_and_scored(program, repo, tmp_path, native_sandbox):
    head = repo.commit("Open the shop", {"shop.py": SHOP, "tests/test_shop.py": TESTS})
    lines = program.json("inject", repo.path, "--count", 2, "--seed", 3, "--jobs", 2)
    tasks = [line for line in lines if line["outcome"] == "verified"]
    assert len({tuple(task["fail_to_pass"]) for task in tasks}) == len(tasks) == 2
    assert {line["commit"] for line in lines} == {head}
    assert not any("unused" in line["subject"] for line in lines)
    assert len(program.rows("environment")) == 1

    again = program.json("inject", repo.path, "--count", 2, "--seed", 3, "--jobs", 1)
    assert again == [line | {"stored": True} for line in lines]

    dataset = tmp_path / "dataset"
    program.run("export", "--out", dataset, "--status", "verified", "--keep-leaks")
    row, gold = (json.loads((dataset / f"{name}.jsonl").read_text().splitlines()[0]) for name in ("tasks", "gold"))
    assert (row["source"], row["origin"], row["buggy_files"]) == ("synthetic", "injection", ["shop.py"])
    assert [file["path"] for file in row["test_files"]] == ["tests/test_shop.py"]
    assert gold["test_patch"] == ""
    repo.git("apply", stdin=gold["bug_patch"].encode())
    assert {"path": "shop.py", "content": (repo.path / "shop.py").read_text()} in row["context_files"]

    predictions = tmp_path / "predictions.jsonl"
    predictions.write_text(json.dumps({"instance_id": gold["id"], "model_patch": gold["gold_patch"]}))
    assert [line["verdict"] for line in program.json("score", predictions)] == ["resolved"]

    assert "no source file to edit under tests" in program.run("inject", repo.path, "--path", "tests", status=1).stderr


def test_an_unknown_kind_is_wrong_usage(program, repo):
    assert "Choose from: boundary" in program.run("inject", repo.path, "--kind", "typo", status=2).stderr
