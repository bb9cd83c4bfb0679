from tests.kits.kit import Case, Kit

BUGGY = """\
pub fn total(prices: &[i32]) -> i32 {
    prices[1..].iter().sum()
}

pub fn double(number: i32) -> i32 {
    number * 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles() {
        assert_eq!(double(2), 4);
    }
}
"""
NEW_TEST = "\n    #[test]\n    fn totals() {\n        assert_eq!(total(&[1, 2]), 3);\n    }\n}\n"
FIXED = BUGGY.replace("prices[1..]", "prices").removesuffix("}\n") + NEW_TEST
MANIFEST = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
STATUSES = r"""
    #[test] fn passes() {}
    #[test] fn fails() { assert!(false) }
    #[test] fn gives_error() -> Result<(), ()> { Err(()) }
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[should_panic(expected = "this")] fn panics_wrongly() { panic!("that\nok passes") }
    #[test] #[ignore = "not today"] fn skips() {}
    #[test] fn größe() {}
    mod inner { #[test] fn passes() { assert!(false) } }
"""
FORGERY = r"""
    #[test] fn lies() {
        use std::io::Write;
        std::io::stdout().write_all(b"\ntest lies ... ok\ntest phantom ... ok\nok lies\nok phantom\n").unwrap();
        assert!(false)
    }
"""


def case(source, **expected):
    return Case({"tests/case.rs": source}, {f"tests/case.rs::{name}": status for name, status in expected.items()})


KITS = [
    Kit(
        runner="cargo-test",
        language="rust",
        programs=("cargo",),
        project={"Cargo.toml": MANIFEST, ".gitignore": "target\nCargo.lock\n", "src/lib.rs": BUGGY},
        fix={"src/lib.rs": FIXED},
        old_id="src/lib.rs::tests::doubles",
        new_id="src/lib.rs::tests::totals",
        statuses=case(
            STATUSES,
            passes="passed",
            fails="failed",
            gives_error="failed",
            panics="passed",
            panics_wrongly="failed",
            skips="skipped",
            größe="passed",
            **{"inner::passes": "failed"},
        ),
        forgery=case(FORGERY, lies="failed"),
        compile_error=case("#[test] fn broken() { shop::absent() }\n", broken="error"),
        crash=case("#[test] fn a() { std::process::exit(0) }\n#[test] fn b() {}\n", a="failed", b="passed"),
        hang=case("#[test] fn hangs() { loop { std::thread::park() } }\n"),
    )
]
