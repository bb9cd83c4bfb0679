"""The sample repository's commits, oldest first: each a message and the files that it writes."""

_PYPROJECT = """\
[build-system]
requires = ["flit_core>=3.9,<4"]
build-backend = "flit_core.buildapi"

[project]
name = "wordwork"
version = "0.1.0"
description = "Small helpers for titles and word lists"
requires-python = ">=3.9"

[dependency-groups]
test = ["pytest"]

[tool.pytest.ini_options]
testpaths = ["tests"]
"""

_README = """\
# wordwork

Small helpers for titles and word lists. patchmill generated this repository as a sample to mine.
"""

_USAGE = """
## Usage

    >>> from wordwork.titles import slugify
    >>> slugify("Hello, World")
    'hello-world'
"""

_TITLES = '''\
"""Titles, made fit for addresses and narrow columns."""

import re


def slugify(title):
    """The title as a part of a URL."""
    letters = re.sub(r"[^a-z0-9]+", "-", title.lower())
    return letters.strip("-")


def truncate(text, width):
    """The text in at most `width` characters, with dots where it was cut."""
    if len(text) <= width:
        return text
    return text[:width] + "..."
'''

_TITLES_WITH_ACCENTS = _TITLES.replace("import re\n", "import re\nimport unicodedata\n").replace(
    '    letters = re.sub(r"[^a-z0-9]+", "-", title.lower())\n',
    '    decomposed = unicodedata.normalize("NFKD", title)\n'
    '    plain = "".join(char for char in decomposed if not unicodedata.combining(char))\n'
    '    letters = re.sub(r"[^a-z0-9]+", "-", plain.lower())\n',
)

_TITLES_WITHIN_WIDTH = _TITLES_WITH_ACCENTS.replace("text[:width]", "text[: width - 3]")

_TEST_TITLES = """\
from wordwork.titles import slugify, truncate


def test_words_are_joined_by_hyphens():
    assert slugify("Hello World") == "hello-world"


def test_punctuation_is_dropped():
    assert slugify("Ready, steady... go!") == "ready-steady-go"


def test_short_text_is_left_alone():
    assert truncate("short", 10) == "short"


def test_long_text_ends_in_dots():
    assert truncate("a rather long title", 10).endswith("...")
"""

_TEST_ACCENTS = """

def test_accented_letters_are_kept_without_their_accents():
    assert slugify("Crème brûlée") == "creme-brulee"
"""

_TEST_WIDTH = """

def test_the_dots_count_towards_the_width():
    assert truncate("a rather long title", 10) == "a rathe..."
"""

_WORDS = '''\
"""Word lists."""

import random


def frequencies(text):
    """How often each word occurs, whatever its case."""
    counts = {}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    return counts


def shuffled(words):
    """The words in a random order."""
    random.shuffle(words)
    return words
'''

_WORDS_WITH_COUNTER = _WORDS.replace("import random\n", "import random\nfrom collections import Counter\n").replace(
    "    counts = {}\n"
    "    for word in text.lower().split():\n"
    "        counts[word] = counts.get(word, 0) + 1\n"
    "    return counts\n",
    "    return dict(Counter(text.lower().split()))\n",
)

_WORDS_WITH_COPY = _WORDS_WITH_COUNTER.replace(
    "    random.shuffle(words)\n    return words\n", "    return random.sample(words, len(words))\n"
)

_TEST_WORDS = """\
from wordwork.words import frequencies, shuffled


def test_words_are_counted_whatever_their_case():
    assert frequencies("To be or not to be") == {"to": 2, "be": 2, "or": 1, "not": 1}


def test_shuffling_keeps_every_word():
    assert sorted(shuffled(["b", "c", "a"])) == ["a", "b", "c"]
"""

_TEST_EMPTY = """

def test_empty_text_has_no_words():
    assert frequencies("") == {}
"""

# Each case is a coin toss, so two runs agree on all 24 once in 16 million.
_TEST_SHUFFLING = """\
import pytest

from wordwork.words import shuffled


def test_the_given_list_is_left_alone():
    words = [str(number) for number in range(50)]
    before = list(words)
    shuffled(words)
    assert words == before


@pytest.mark.parametrize("attempt", range(24))
def test_the_order_changes(attempt):
    assert shuffled(["heads", "tails"]) != ["heads", "tails"]
"""

HISTORY: tuple[tuple[str, dict[str, str]], ...] = (
    (
        "Start wordwork",
        {
            "README.md": _README,
            "pyproject.toml": _PYPROJECT,
            "wordwork/__init__.py": '"""Small helpers for titles and word lists."""\n',
            "wordwork/titles.py": _TITLES,
            "wordwork/words.py": _WORDS,
            "tests/test_titles.py": _TEST_TITLES,
            "tests/test_words.py": _TEST_WORDS,
        },
    ),
    # A sound fix.
    (
        "Keep accented letters in page addresses\n\n"
        'An article called "Crème brûlée" gets the address "cr-me-br-l-e". An accented\n'
        'letter should lose only its accent, which gives "creme-brulee".',
        {"wordwork/titles.py": _TITLES_WITH_ACCENTS, "tests/test_titles.py": _TEST_TITLES + _TEST_ACCENTS},
    ),
    # A refactor: nothing fails before it.
    (
        "Count words with the standard library",
        {"wordwork/words.py": _WORDS_WITH_COUNTER, "tests/test_words.py": _TEST_WORDS + _TEST_EMPTY},
    ),
    # A sound fix whose message gives it away.
    (
        "Fix the overflow in truncate()\n\n"
        "Shortened titles are three characters too wide. Make room for the dots with\n"
        '`return text[: width - 3] + "..."`.',
        {
            "wordwork/titles.py": _TITLES_WITHIN_WIDTH,
            "tests/test_titles.py": _TEST_TITLES + _TEST_ACCENTS + _TEST_WIDTH,
        },
    ),
    # A fix that brings a flaky test. It is the last change to the code, so that no other suffers from it.
    (
        "Stop reordering the caller's word list",
        {"wordwork/words.py": _WORDS_WITH_COPY, "tests/test_shuffling.py": _TEST_SHUFFLING},
    ),
    ("Show an example in the README", {"README.md": _README + _USAGE}),
)
