"""The known texts, as patterns over words. `identify` carries those of choosealicense.com."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

_SAME = {
    "licence": "license",
    "licences": "licenses",
    "licenced": "licensed",
    "https": "http",
    "authors": "author",
    "holders": "holder",
    "owner": "holder",
    "owners": "holder",
    "noninfringement": "non infringement",
    "acknowledgement": "acknowledgment",
    "merchantibility": "merchantability",
}
_SILENT = frozenset({"the", "and", "or", "an", "www", "ii", "iii", "iv"})
_NAME = r"((?:\S+ ){0,14}?)"
_SLOTS = {
    "author or copyright holder be liable": f"{_NAME}be liable ",
    "copyright holder or contributors be liable": f"{_NAME}be liable ",
    "shall the author be liable": f"shall {_NAME}be liable ",
    "as is and the author disclaims": f"as is {_NAME}disclaims? ",
    "by the copyright holders and contributors as is": f"(?:by {_NAME})?as is ",
    "and binary forms, with or without": "binary forms (?:of software as well as documentation )?with without ",
    "any express or implied warranties": "any express(?:ed)? implied warranties ",
    "permission notice shall be": "permission notice (?:including next paragraph )?shall be ",
    "Redistribution and use in": "redistribution use (?:of this software )?in ",
    "Neither the name of the copyright holder nor the names of its contributors may be used": (
        f"(?:neither {_NAME}nor {_NAME}may|names? of {_NAME}may not) be used "
    ),
    "derived from this software without": "derived from (?:this software|it) without ",
    "THIS SOFTWARE IS PROVIDED": "this software (?:documentation )?is provided ",
    "USE OF THIS SOFTWARE, EVEN IF ADVISED": "use of this software (?:documentation )?even if advised ",
    "Free Software Foundation, Inc., 51 Franklin Street, Fifth Floor, Boston, MA 02110-1301 USA": (
        f"free software foundation {_NAME}"
    ),
    "Copyright [yyyy] [name of copyright owner]": f"(?:copyright {_NAME})?",
    "[fullname]": _NAME,
    "gnu.org/licenses/why-not-lgpl": "gnu org (?:licenses|philosophy) why not lgpl ",
    "For more information, please see <http://creativecommons.org/publicdomain/zero/1.0/>": (
        "(?:for more information please see http creativecommons org publicdomain zero )?"
    ),
}
_END = "END OF TERMS AND CONDITIONS"
_APACHE_NOTICE = "Licensed under the Apache License, Version 2.0 (the"
_MIT_CONDITION = re.compile(r", subject to the following conditions:.*?of the Software\.", re.DOTALL)
_CC0_PREFACE = """Creative Commons Legal Code CC0 1.0 Universal CREATIVE COMMONS CORPORATION IS NOT A LAW FIRM AND DOES
NOT PROVIDE LEGAL SERVICES. DISTRIBUTION OF THIS DOCUMENT DOES NOT CREATE AN ATTORNEY-CLIENT RELATIONSHIP. CREATIVE
COMMONS PROVIDES THIS INFORMATION ON AN "AS-IS" BASIS. CREATIVE COMMONS MAKES NO WARRANTIES REGARDING THE USE OF THIS
DOCUMENT OR THE INFORMATION OR WORKS PROVIDED HEREUNDER, AND DISCLAIMS LIABILITY FOR DAMAGES RESULTING FROM THE USE OF
THIS DOCUMENT OR THE INFORMATION OR WORKS PROVIDED HEREUNDER."""
_OPENINGS = {
    "0BSD": "Permission to",
    "Apache-2.0": "TERMS AND",
    "BSD-2-Clause": "Redistribution and",
    "BSD-3-Clause": "Redistribution and",
    "BSD-3-Clause-Clear": "Redistribution and",
    "BSL-1.0": "Permission is",
    "CC0-1.0": "Statement of",
    "ISC": "Permission to",
    "MIT": "Permission is",
    "PostgreSQL": "Permission to",
    "Zlib": "This software",
}
"""What comes before is a title and a copyright line, which vary."""


def words(text: str) -> list[str]:
    """Without case, punctuation, numbering and the smallest words, none of which can add a condition."""
    found = (word for word in re.findall(r"[^\W\d_]+", text.lower()) if len(word) > 1 or not word.isascii())
    return [part for word in found if word not in _SILENT for part in _SAME.get(word, word).split()]


def _spaced(text: str) -> str:
    return "".join(f"{word} " for word in words(text))


@dataclass(frozen=True)
class Template:
    id: str
    """Empty for a licence's appendix, which grants nothing."""
    text: str
    """Its words, each followed by a space."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Its groups are the places that hold a name."""
        slots = {_spaced(phrase): pattern for phrase, pattern in _SLOTS.items()}
        return re.compile(r"\b" + re.sub("|".join(slots), lambda found: slots[found[0]], self.text))

    @cached_property
    def phrases(self) -> frozenset[tuple[str, ...]]:
        return phrases(self.text.split())


def phrases(found: list[str]) -> frozenset[tuple[str, ...]]:
    return frozenset(zip(found, found[1:], found[2:], strict=False))


@cache
def templates() -> tuple[Template, ...]:
    """Longest first, as one licence can be the start of another."""
    from identify.vendor.licenses import LICENSES

    texts = []
    for name, whole in LICENSES:
        text, _, appendix = whole[whole.index(_OPENINGS.get(name, "")) :].partition(_END)
        texts.append((f"{name}-only" if "GPL" in name else name, text))
        if name == "Apache-2.0":
            advice, _, notice = appendix.partition(_APACHE_NOTICE)
            texts += [(name, _APACHE_NOTICE + notice), ("", advice)]
        elif name == "MIT":
            texts.append(("MIT-0", _MIT_CONDITION.sub("", text)))
        elif name == "CC0-1.0":
            texts.append(("", _CC0_PREFACE))
        elif words(appendix):
            texts.append(("", appendix))
    made = (Template(name, _spaced(text)) for name, text in texts)
    return tuple(sorted(made, key=lambda each: -len(each.text)))
