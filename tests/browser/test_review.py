import re

from playwright.sync_api import expect

from tests.browser.team import team

FIRST, SECOND = "patchbench-python-real-0001", "patchbench-python-real-0003"


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def press_for_a_page(tab, key):
    with tab.expect_navigation():
        tab.keyboard.press(key)


def test_a_whole_review_needs_no_mouse(open_tab, tmp_path):
    seeding = """
        repository = seeds.repository()
        lines = "".join(f"+value_{number} = {number}\\n" for number in range(5000))
        big = f"--- /dev/null\\n+++ b/big.py\\n@@ -0,0 +1,5000 @@\\n{lines}".encode()
        found = seeds.finding(seeds.task(repository, "add is wrong", gold=seeds.GOLD + big), "add")
        found.path, found.side, found.line, found.code = "sum.py", "old", 2, "return a - b"
        found.save()
        seeds.task(repository)
    """
    with team(tmp_path, open_tab, seeding) as people:
        tab = people.tab("admin", "admin")
        press_for_a_page(tab, "Enter")
        press(tab, "?")
        expect(tab.get_by_role("dialog", name="Keys")).to_be_visible()
        press(tab, "a", "Escape", "f", "g")
        expect(tab.locator("tr.cursor")).to_contain_text("return a - b")
        press(tab, "d")
        expect(tab.locator("#statement")).to_contain_text("Dismissed by admin")
        expect(tab.locator("#state")).not_to_contain_text("Leaks")

        press(tab, "m")
        expect(tab.locator("#gold-patch tr", has_text="a - b")).to_contain_text("a + b")
        press(tab, "]", "]", "o")
        expect(tab.locator("#gold-patch [data-new='5000']")).to_be_attached()
        press(tab, "j", "j", "c")
        expect(tab.get_by_label("Text", exact=True)).to_have_value("value_1 = 1")
        press(tab, "Tab")
        tab.keyboard.type("Why 1?\n")
        expect(tab.locator("#statement")).to_contain_text("Why 1?")
        press(tab, "t")
        expect(tab.locator("#tests .result.failed").first).to_be_focused()

        press(tab, "0", "1", "3", "Backspace", "0", "2", "x")
        tab.keyboard.type("a partial fix passes: 0, 1")
        press_for_a_page(tab, "Enter")
        expect(tab.locator("h1")).to_contain_text(SECOND)
        press_for_a_page(tab, "u")
        expect(tab.get_by_label("Reason", exact=True)).to_have_value("a partial fix passes: 0, 1")
        press_for_a_page(tab, "a")
        press(tab, "s")
        tab.keyboard.type("Not my field")
        press_for_a_page(tab, "Enter")
        expect(tab.get_by_text("Nothing waits for you")).to_be_visible()

    decisions = [(row["verdict"], row["stands"], row["ratings"]) for row in people.program.rows("decision")]
    ratings = '{"clarity": 0, "fairness": 1, "leak": 0, "weak_tests": 2}'
    assert decisions == [("reject", 0, ratings), ("accept", 1, ratings)]


def test_two_reviewers_disagree_and_a_curator_adjudicates(open_tab, tmp_path):
    seeding = "seeds.task(seeds.repository()); seeds.policy(share=1, extra_reviewer=False)"
    with team(tmp_path, open_tab, seeding) as people:
        curator = people.tab("admin", "admin", "/team/")
        curator.get_by_role("button", name="Make an invitation link").click()
        invited = open_tab()
        invited.goto(curator.locator("#secret").input_value())
        invited.get_by_label("Your name").fill("first")
        invited.get_by_role("button", name="Join").click()

        for tab, verdict, reason in (
            (invited, "Reject", "Too vague"),
            (people.tab("second"), "Accept", "Clear enough"),
        ):
            tab.get_by_role("button", name="Review the next task").click()
            expect(tab.get_by_text("This review is blind")).to_be_visible()
            expect(tab.locator("main")).not_to_contain_text("Too vague")
            tab.get_by_label("Reason", exact=True).fill(reason)
            tab.get_by_role("button", name=verdict).click()
            expect(tab.get_by_text("Nothing waits for you")).to_be_visible()

        curator.get_by_role("link", name="Review", exact=True).click()
        curator.get_by_role("link", name="Sums come out wrong").click()
        expect(curator.locator(".opinion")).to_contain_text(["Too vague", "Clear enough"])
        curator.wait_for_load_state()
        press(curator, "v")
        curator.keyboard.type("The test shows what is meant")
        press(curator, "Escape", "a")
        expect(curator.locator("#state")).to_contain_text("Accepted")
        invited.goto(f"{people.url}/review/agreement/")
        expect(invited.get_by_role("row", name="first and second")).to_contain_text("0%")


SELECT = """([selector, text]) => {
    const node = [...document.querySelector(selector).childNodes].find((each) => each.data?.includes(text));
    const start = node.data.indexOf(text);
    getSelection().setBaseAndExtent(node, start, node, start + text.length);
}"""


def test_a_span_after_an_emoji_is_marked_and_redacted(open_tab, tmp_path):
    statement = "🐛 add 👩‍💻 is wrong,\r\n🎉 so use a plus. Use a plus?"
    seeding = f"seeds.finding(seeds.task(seeds.repository(), {statement!r}), 'add', 'hint')"
    with team(tmp_path, open_tab, seeding) as people:
        tab = people.tab("first", path=f"/tasks/{FIRST}/")
        tab.evaluate(SELECT, ["#statement-text", "use a plus"])
        tab.get_by_role("button", name="Mark").click()
        tab.get_by_label("Comment").fill("This is the fix")
        tab.get_by_role("button", name="Save the mark").click()
        expect(tab.locator("mark.leak")).to_have_text("use a plus")
        expect(tab.locator("#state")).to_contain_text("Leaks")
        mark = people.program.rows("finding")[-1]
        assert (mark["start"], mark["end"]) == (statement.index("use"), statement.index("."))

        press(tab, "c")
        tab.keyboard.type("not there\n")
        expect(tab.get_by_role("dialog").get_by_role("alert")).to_contain_text("does not have that text")
        press(tab, "Escape")
        press_for_a_page(tab, "r")
        expect(tab.locator("#statement-text")).to_have_text(re.compile(r"so \[…\]\. Use a plus\?"))
        expect(tab.locator("#state")).not_to_contain_text("Leaks")

        press_for_a_page(tab, "e")
        tab.get_by_label("Statement").fill("It must be `return a + b`")
        expect(tab.locator("#preview-of-edit mark.leak")).to_contain_text("a + b")
        tab.get_by_label("Statement").fill("Adding 1 and 1 gives 0, where 2 is expected.")
        expect(tab.get_by_text("No leak found")).to_be_visible()
        press_for_a_page(tab, "Control+Enter")
        tab.get_by_role("link", name="Revision 3").click()
        expect(tab.locator("del", has_text=re.compile("^use a plus$"))).to_be_visible()
