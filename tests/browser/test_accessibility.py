from tests.browser.team import team

TASK = "/tasks/patchbench-python-real-0001/"
PAGES = ["/", "/overview/", "/tasks/", TASK, f"{TASK}statement/", f"{TASK}revisions/", "/leaks/", "/repositories/1/"]
PAGES += [f"/review/{page}" for page in ("", "agreement/", "spot/", "spot/1/")]
PAGES += ["/team/", "/team/policy/", "/team/trail/", "/jobs/", "/export/", "/environments/", "/runs/1/"]
PAGES += ["/repositories/1/synthetic/", "/datasets/", "/datasets/1/", "/datasets/1/rows/1/", f"{TASK}comparison/"]
PAGES += ["/releases/", "/new-release/", "/releases/first/", "/plan/", "/licences/", "/watch/"]
PAGES += [f"/results/{page}" for page in ("", "new/", "runs/small/", "compare/?run=small&run=large", "attempts/1/")]
PAGES += ["/review/suspects/", f"{TASK}attempts/", "/jobs/workers/"]
SEEDING = """
    from curation.services import statements
    from curation.services.review import decisions
    from tests.curation.views import datasets_access, results_access
    task = seeds.every_kind()["task"]
    datasets_access.rows(task)
    results_access.rows(task)
    task.repository.attempts.create(method="injection", kind="logic", subject="a.py", reason="flaky")
    seeds.policy(share=1, extra_reviewer=False)
    statements.save(task, None, statements.propose(task, "add() subtracts: `return a + b`"), revision=1)
    for name, verdict in (("first", "accept"), ("second", "reject")):
        decisions.decide(task, accounts.add_user(name, "reviewer"), verdict, "Why not", {"leak": 2})
"""
FAULTS = """async () => (await axe.run({ resultTypes: ["violations"], preload: false })).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .flatMap((each) => each.nodes.map((node) => `${each.id}: ${node.html.slice(0, 150)}`))"""
TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


def test_no_page_has_a_serious_fault_or_is_wider_than_a_phone(open_tab, tmp_path, axe):
    faults = []
    with team(tmp_path, open_tab, SEEDING) as people:
        tab = people.tab("admin", "admin")
        for path, key in [*((path, None) for path in PAGES), (TASK, "?"), (TASK, "c")]:
            assert tab.goto(people.url + path).ok
            if key:
                tab.keyboard.press(key)
            tab.evaluate(axe)
            for width, scheme in ((390, "dark"), (1366, "light")):
                tab.set_viewport_size({"width": width, "height": 768})
                tab.emulate_media(color_scheme=scheme)
                found = tab.evaluate(FAULTS) + ["too wide"] * tab.evaluate(TOO_WIDE)
                faults += [f"{path} at {width}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)
