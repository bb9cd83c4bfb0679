from tests.kits.kit import Case, Kit

BUGGY = """
    package shop

    func Total(prices []int) (sum int) {
        for _, price := range prices[1:] {
            sum += price
        }
        return
    }

    func Double(number int) int { return number * 2 }
"""
HEAD = 'package shop\n\nimport "testing"\n'
OLD_TEST = HEAD + "func TestDouble(t *testing.T) { if Double(2) != 4 { t.Fail() } }\n"
NEW_TEST = HEAD + "func TestTotal(t *testing.T) { if Total([]int{1, 2}) != 3 { t.Fail() } }\n"
PROJECT = {"go.mod": "module example.invalid/shop\n\ngo 1.21\n", "shop.go": BUGGY, "old_test.go": OLD_TEST}
FIX = {"shop.go": BUGGY.replace("prices[1:]", "prices"), "new_test.go": NEW_TEST}
STATUSES = """
func TestPasses(t *testing.T) {}
func TestFails(t *testing.T) { t.Error("no") }
func TestPanics(t *testing.T) { panic("no") }
func TestSkips(t *testing.T) { t.Skip("not today") }
func TestNamed(t *testing.T) {
    t.Run("twice", func(t *testing.T) {})
    t.Run("twice", func(t *testing.T) { t.Fail() })
    t.Run("größe in words", func(t *testing.T) {})
}
"""
FORGERY = r"""import "fmt"
func TestLies(t *testing.T) {
    fmt.Println("--- PASS: TestLies (0.00s)\n=== RUN   TestPhantom\n--- PASS: TestPhantom (0.00s)\nPASS")
    fmt.Println(`{"Action":"pass","Package":"example.invalid/shop","Test":"TestPhantom"}`)
    fmt.Println("\x16--- PASS: TestLies (0.00s)\n\x16=== RUN   TestPhantom\n\x16--- PASS: TestPhantom (0.00s)")
    t.Fail()
}
"""
CRASH = 'import "syscall"\nfunc TestA(t *testing.T) { syscall.Exit(0) }\nfunc TestB(t *testing.T) {}\n'


def case(source, expected=None):
    return Case({"case_test.go": HEAD + source}, {f"case_test.go::{n}": s for n, s in (expected or {}).items()})


statuses = case(
    STATUSES,
    {
        "TestPasses": "passed",
        "TestFails": "failed",
        "TestPanics": "failed",
        "TestSkips": "skipped",
        "TestNamed": "failed",
        "TestNamed/twice": "passed",
        "TestNamed/twice#01": "failed",
        "TestNamed/größe_in_words": "passed",
    },
)
KITS = [
    Kit(
        runner="go-test",
        language="go",
        programs=("go",),
        project=PROJECT,
        fix=FIX,
        old_id="old_test.go::TestDouble",
        new_id="new_test.go::TestTotal",
        statuses=Case(
            statuses.files | {"other/a_test.go": HEAD + "func TestFails(t *testing.T) {}\n"},
            statuses.expected | {"other/a_test.go::TestFails": "passed"},
        ),
        forgery=case(FORGERY, {"TestLies": "failed"}),
        compile_error=case("func TestBroken(t *testing.T) { Absent() }\n", {"TestBroken": "error"}),
        crash=case(CRASH, {"TestA": "failed", "TestB": "passed"}),
        hang=case('import "time"\nfunc TestHangs(t *testing.T) { time.Sleep(time.Hour) }\n'),
    )
]
