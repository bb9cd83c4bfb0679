import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from identify.vendor.licenses import LICENSES

from harness.errors import PatchmillError
from harness.licences import expressions, manifests, texts
from harness.licences.folders import judge

TEXTS = {name: text.replace("[fullname]", "Acme, Inc.").replace("[year]", "2021") for name, text in LICENSES}
MIT, APACHE, BSD, GPL = (TEXTS[name] for name in ("MIT", "Apache-2.0", "BSD-3-Clause", "GPL-3.0"))


def verdict(files, touched=(), **how):
    return judge([{path: text.encode() for path, text in files.items()}], touched, **how)


def package(licence):
    return json.dumps({"name": "shop", "license": licence})


def cargo(licence):
    return f'[package]\nlicense = "{licence}"\n'


@pytest.mark.parametrize("name", [*sorted(set(expressions.PERMISSIVE) & set(TEXTS)), "AGPL-3.0", "LGPL-2.1", "MPL-2.0"])
def test_a_standard_text_is_known(name):
    assert expressions.family(texts.read("LICENSE", TEXTS[name].encode()).expression) == name


@pytest.mark.parametrize(
    "content",
    [
        MIT.replace("\n", "\r\n").encode("utf-16"),
        MIT.replace("Acme", "José Müller <jose@example.invalid> and").encode("latin-1"),
        ("# Shop\n\nShop is licensed under the MIT licence:\n\n" + MIT.replace("\n", "\n> ")).encode("utf-8-sig"),
        MIT.replace("AUTHORS OR COPYRIGHT HOLDERS", "ACME FOUNDATION").encode(),
    ],
    ids=["utf-16", "latin-1", "markdown", "holder"],
)
def test_layout_and_names_do_not_matter(content):
    assert texts.read("LICENSE", content).expression == "MIT"


RESTRICTED = {
    "commons clause": '"Commons Clause" License Condition v1.0\n\nYou may not Sell the Software.\n\n' + APACHE,
    "json": MIT.replace(
        "THE SOFTWARE IS PROVIDED", "The Software shall be used for Good, not Evil.\n\nTHE SOFTWARE IS"
    ),
    "one word more": MIT.replace("any person", "any academic person"),
    "one word less": MIT.replace("sublicense, and/or sell", "sublicense"),
    "in the title": MIT.replace("MIT License", "Non-Commercial MIT License"),
    "in the copyright line": MIT.replace("Acme, Inc.", "Acme, Inc. Not For Resale."),
    "under the copyright line": MIT.replace("Acme, Inc.", "Acme, Inc.\nFor research use only."),
    "in a name": BSD.replace("HOLDERS AND CONTRIBUTORS", "HOLDERS FOR EVALUATION ONLY"),
    "plain words": MIT + "\nFree for open source use.",
    "a fourth clause": BSD.replace("THIS SOFTWARE IS", "4. Advertising must name Acme.\n\nTHIS SOFTWARE IS"),
    "inside a long text": APACHE.replace("5. Submission of", "You may not host it.\n5. Submission of"),
    "another script": MIT + "\n禁止商用",
    "another licence": MIT + "\nThe server is licensed under the AGPL.",
    "nothing granted": "Copyright (c) 2021 Acme, Inc.\nAll rights reserved.",
    "cut short": MIT[:400],
    "huge": MIT + " " * texts.LARGEST,
}


@pytest.mark.parametrize("name", RESTRICTED)
def test_a_restriction_is_never_read_as_permissive(name):
    found = verdict({"LICENSE": RESTRICTED[name], "package.json": package("MIT")})
    assert (found.expression, found.doubt[:8]) == ("", "LICENSE ")


def test_a_condition_in_a_legacy_encoding_does_not_vanish():
    assert texts.read("LICENSE", MIT.encode() + "禁止商业使用".encode("gbk")).doubt


@given(
    st.sampled_from([MIT, BSD, TEXTS["ISC"]]), st.integers(0, 400), st.sampled_from(["noncommercial", "not for sale"])
)
def test_a_restriction_is_seen_wherever_it_is_put(text, place, added):
    parts = text.split(" ")
    parts.insert(place % (len(parts) + 1), added)
    assert not texts.read("LICENSE", " ".join(parts).encode()).expression


POM = "<project xmlns='urn:x'><licenses><license><name>{}</name></license></licenses></project>"
BOTH = {"LICENSE-MIT": MIT, "LICENSE-APACHE": APACHE}
CHOICE = {"LICENSE": MIT, "COPYING": GPL, "package.json": package("MIT OR GPL-3.0-only")}
CLASSIFIED = '[project]\nlicense = "MIT OR Apache-2.0"\nclassifiers = ["License :: OSI Approved :: MIT License"]'


@pytest.mark.parametrize(
    ("files", "expression"),
    [
        (BOTH, "Apache-2.0 AND MIT"),
        (BOTH | {"Cargo.toml": cargo("MIT/Apache-2.0")}, "MIT OR Apache-2.0"),
        (BOTH | {"COPYING": "This project is dual-licensed under the Apache and MIT licenses."}, "Apache-2.0 AND MIT"),
        ({"LICENSE": MIT, "Cargo.toml": cargo("MIT OR Apache-2.0")}, "MIT"),
        ({"COPYING": GPL, "Cargo.toml": cargo("MIT OR GPL-3.0-only")}, "GPL-3.0-only"),
        ({"COPYING": GPL, "Cargo.toml": cargo("GPL-3.0-or-later")}, "GPL-3.0-or-later"),
        ({"LICENSE": MIT, "COPYING": GPL, "package.json": package("MIT")}, "GPL-3.0-only AND MIT"),
        (BOTH | {"pyproject.toml": CLASSIFIED}, "MIT OR Apache-2.0"),
        (CHOICE | {"Cargo.toml": cargo("GPL-3.0-only")}, "GPL-3.0-only AND (MIT OR GPL-3.0-only)"),
        ({"LICENSE": MIT, "LICENSE2.txt": GPL}, "GPL-3.0-only AND MIT"),
        ({"LICENSES/MIT.txt": MIT, "LICENSES/BSD-3-Clause.txt": BSD}, "BSD-3-Clause AND MIT"),
        (
            {"LICENSE": BSD, "setup.cfg": "[metadata]\nclassifiers =\n License :: OSI Approved :: BSD License"},
            "BSD-3-Clause",
        ),
        ({"terms.txt": MIT, "pyproject.toml": '[project]\nlicense = {file = "terms.txt"}'}, "MIT"),
        ({"pom.xml": POM.format("The Apache Software License, Version 2.0")}, "Apache-2.0"),
        ({"pyproject.toml": '[tool.poetry]\nlicense = "mit"'}, "MIT"),
        ({"LICENSE": MIT, "license.py": "SECRET = 1", "vendor/COPYING": GPL}, "MIT"),
    ],
)
def test_files_and_manifests_are_read_together(files, expression):
    assert verdict(files).expression == expression


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"README": "MIT"}, "no licence file"),
        (
            {"LICENSE": MIT, "package.json": package("GPL-3.0-only")},
            "says GPL-3.0-only, but the licence files hold MIT",
        ),
        ({"COPYING": GPL, "package.json": package("MIT")}, "says MIT, but"),
        ({"LICENSE": MIT, "Cargo.toml": cargo("MIT AND CC-BY-NC-4.0")}, "says MIT AND"),
        ({"LICENSE": MIT, "package.json": package("UNLICENSED")}, "not a known licence"),
        ({"LICENSE": MIT, "setup.py": "setup(license='GPLv3')"}, "setup.py names GPL"),
        ({"LICENSE": MIT, "setup.cfg": '[metadata]\rlicense = "MPL-2.0"\r'}, "says MPL-2.0"),
        ({"LICENSE": MIT, "pom.xml": POM.format("Proprietary")}, "pom.xml is not a known"),
        ({"LICENSE": MIT, "package.json": '{"license": '}, "cannot be parsed"),
        ({"LICENSE": MIT, "package.json": package("SEE LICENSE IN ../terms")}, "which is not there"),
        ({"LICENSE": MIT, "LICENSE-COMMERCIAL.md": "Pay us first."}, "LICENSE-COMMERCIAL.md is not"),
        ({"package.json": package("ISC")}, "npm init"),
    ],
)
def test_what_does_not_agree_is_in_doubt(files, words):
    found = verdict(files)
    assert not found.expression
    assert words in found.doubt


def test_a_folders_licence_counts_for_its_files_and_for_the_whole_tree():
    files = {"LICENSE": MIT, "vendor/COPYING": GPL, "tag.c": "/* SPDX-License-Identifier: MPL-2.0 */"}
    assert verdict(files, ["src/a.c"]).expression == "MIT"
    assert verdict(files, ["vendor/lib/a.c"]).expression == "GPL-3.0-only AND MIT"
    assert verdict(files, ["src/a.c"], whole=True).expression == "GPL-3.0-only AND MIT"
    assert verdict(files, ["tag.c"]).expression == "MIT AND MPL-2.0"


def test_without_a_licence_at_the_root_each_touched_file_needs_one_above_it():
    files = {"core/LICENSE": MIT}
    assert verdict(files, ["core/a.rs"]).expression == "MIT"
    assert not verdict(files, ["core/a.rs", "other/b.rs"]).expression
    assert not verdict(files, ["core/a.rs"], whole=True).expression


@pytest.mark.parametrize(
    "files",
    [{"a/LICENSE": "This code is licensed under the GPL."}, {"a/b.c": "// SPDX-License-Identifier: GPL-3.0-only"}],
)
def test_a_folder_or_a_file_can_take_the_roots_choice_away(files):
    assert verdict(CHOICE | files, ["a/b.c"]).expression == "GPL-3.0-only AND (MIT OR GPL-3.0-only)"


@pytest.mark.parametrize(
    ("path", "before", "after", "same"),
    [
        ("LICENSE", "Copyright 2020 Acme\nOurs", "Copyright 2020-2021 Acme\n\nOurs.", True),
        ("a.c", "", "// SPDX-License-Identifier: MIT", True),
        ("LICENSE", "Ours", "Theirs", False),
        ("LICENSE", "Free up to 1000 users", "Free up to 1 users", False),
        ("LICENSE", "Ours\nSPDX-License-Identifier: MIT", "Ours\nSPDX-License-Identifier: AGPL-3.0-only", False),
        ("terms", MIT, GPL, False),
        ("a.c", "", "// SPDX-License-Identifier: GPL v3", False),
    ],
    ids=["year", "same tag", "word", "number", "tag", "pointed file", "loose tag"],
)
def test_a_ruling_outlives_no_change_of_terms(path, before, after, same):
    files = {"LICENSE": "Ours", "Cargo.toml": '[package]\nlicense-file = "terms"', "terms": MIT}
    first, second = (verdict(files | {path: text}, ["a.c"]).fingerprint for text in (before, after))
    assert (first == second) == same


@given(st.sampled_from(sorted(manifests.READERS)), st.binary(max_size=60) | st.text(max_size=60).map(str.encode))
def test_a_broken_manifest_grants_nothing(name, content):
    assert not judge([{name: content}], []).expression


@pytest.mark.parametrize(
    ("expression", "allowed"),
    [
        ("GPL-3.0-only OR MIT", True),
        ("GPL-3.0-only AND MIT", False),
        ("MIT OR ISC AND GPL-3.0-only", True),
        ("(MIT OR ISC) AND GPL-3.0-only", False),
        ("GPL-3.0-only AND MIT OR (ISC AND (Zlib OR MPL-2.0))", True),
        ("Apache-2.0 WITH LLVM-exception", True),
        ("Apache-2.0 WITH Swift-exception", False),
        ("Apache-2.0 WITH Commons-Clause", False),
        ("LGPL-2.1-or-later", True),
        ("GPL-2.0-only", False),
        ("LicenseRef-staff-only", False),
        ("MIT OR", False),
        ("", False),
    ],
)
def test_the_allow_list_follows_or_and_and_with(expression, allowed):
    listed = (*expressions.PERMISSIVE, "LGPL-2.1-only", "GPL-2.0-or-later", "LicenseRef-staff")
    assert expressions.is_allowed(expression, listed) == allowed


@given(
    st.recursive(
        st.sampled_from(["MIT", "MPL-2.0"]),
        lambda part: st.builds("{} {} {}".format, part, st.sampled_from(["AND", "OR"]), part) | part.map("({})".format),
        max_leaves=8,
    )
)
def test_precedence_is_that_of_logic(expression):
    python = expression.lower().replace("mit", "True").replace("mpl-2.0", "False")
    assert expressions.is_allowed(expression, ["MIT"]) == eval(python)


def test_a_typed_licence_is_spelt_as_spdx_does():
    assert expressions.checked(" mit or apache-2.0") == "MIT OR Apache-2.0"
    with pytest.raises(PatchmillError, match="LicenseRef-acme"):
        expressions.checked("our own")
