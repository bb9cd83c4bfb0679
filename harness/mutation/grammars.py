"""What each language calls the parts of its syntax that edits work on."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _pairs(words: str) -> dict[str, str]:
    pairs = [pair.split("/") for pair in words.split()]
    return {one: other for a, b in pairs for one, other in ((a, b), (b, a))}


@dataclass(frozen=True)
class Grammar:
    name: str
    """As `harness.languages.parsing` has it."""
    functions: frozenset[str]
    blocks: frozenset[str]
    untouched: frozenset[str]
    """Types, labels and annotations, where an edit would not compile or would change nothing."""
    assignments: frozenset[str]
    cases: frozenset[str]
    integers: frozenset[str]
    opposites: Mapping[str, str]
    """Functions of the standard library that have the same signature."""
    tidiers: frozenset[str]
    """Methods that give back what they are called on, adjusted."""
    negation: str = "!"
    typed: bool = True
    refuses_unused: bool = False
    """Whether the compiler, as it is commonly set up, stops at a variable or import that nothing reads."""


_JAVASCRIPT = Grammar(
    name="javascript",
    functions=_set(
        "function_declaration function_expression generator_function generator_function_declaration arrow_function "
        "method_definition"
    ),
    blocks=_set("statement_block switch_case switch_default"),
    untouched=_set(
        "import_statement decorator type_annotation type_alias_declaration interface_declaration type_arguments "
        "type_parameters enum_declaration ambient_declaration literal_type"
    ),
    assignments=_set("assignment_expression augmented_assignment_expression update_expression"),
    cases=_set("switch_case"),
    integers=_set("number"),
    opposites=_pairs(
        "min/max floor/ceil startsWith/endsWith indexOf/lastIndexOf toLowerCase/toUpperCase trimStart/trimEnd "
        "padStart/padEnd some/every push/unshift pop/shift"
    ),
    tidiers=_set("trim trimStart trimEnd toLowerCase toUpperCase replace replaceAll slice filter reverse sort concat"),
    typed=False,
)
_TYPESCRIPT = replace(_JAVASCRIPT, name="typescript", typed=True, refuses_unused=True)

_BY_SUFFIX = {
    ".py": Grammar(
        name="python",
        functions=_set("function_definition"),
        blocks=_set("block"),
        untouched=_set("decorator type assert_statement case_pattern"),
        assignments=_set("assignment augmented_assignment"),
        cases=_set("case_clause"),
        integers=_set("integer"),
        opposites=_pairs(
            "min/max any/all floor/ceil startswith/endswith lstrip/rstrip lower/upper find/rfind split/rsplit "
            "partition/rpartition ljust/rjust removeprefix/removesuffix"
        ),
        tidiers=_set("strip lstrip rstrip lower upper casefold replace copy removeprefix removesuffix"),
        negation="not ",
        typed=False,
    ),
    **dict.fromkeys([".js", ".jsx", ".mjs", ".cjs"], _JAVASCRIPT),
    **dict.fromkeys([".ts", ".mts", ".cts"], _TYPESCRIPT),
    ".tsx": replace(_TYPESCRIPT, name="tsx"),
    ".go": Grammar(
        name="go",
        functions=_set("function_declaration method_declaration func_literal"),
        blocks=_set("block statement_list expression_case type_case default_case"),
        untouched=_set("import_declaration type_declaration array_type"),
        assignments=_set("assignment_statement inc_statement dec_statement"),
        cases=_set("expression_case type_case"),
        integers=_set("int_literal"),
        opposites=_pairs(
            "min/max Min/Max Floor/Ceil HasPrefix/HasSuffix TrimPrefix/TrimSuffix TrimLeft/TrimRight "
            "Index/LastIndex ToLower/ToUpper Before/After"
        ),
        tidiers=_set("UTC Truncate Round"),
        refuses_unused=True,
    ),
    ".rs": Grammar(
        name="rust",
        functions=_set("function_item"),
        blocks=_set("block"),
        untouched=_set(
            "attribute_item inner_attribute_item macro_definition token_tree array_type type_arguments enum_item "
            "match_pattern use_declaration"
        ),
        assignments=_set("assignment_expression compound_assignment_expr"),
        cases=_set("match_arm"),
        integers=_set("integer_literal"),
        opposites=_pairs(
            "min/max floor/ceil any/all starts_with/ends_with strip_prefix/strip_suffix trim_start/trim_end "
            "trim_start_matches/trim_end_matches is_some/is_none is_ok/is_err to_lowercase/to_uppercase "
            "checked_add/checked_sub saturating_add/saturating_sub wrapping_add/wrapping_sub "
            "Less/Greater"
        ),
        tidiers=_set("trim trim_start trim_end trim_start_matches trim_end_matches rev abs reverse skip"),
        refuses_unused=True,
    ),
    ".java": Grammar(
        name="java",
        functions=_set("method_declaration constructor_declaration compact_constructor_declaration"),
        blocks=_set("block constructor_body switch_block_statement_group"),
        untouched=_set("annotation marker_annotation switch_label assert_statement annotation_type_declaration"),
        assignments=_set("assignment_expression update_expression"),
        cases=_set("switch_block_statement_group switch_rule"),
        integers=_set("decimal_integer_literal"),
        opposites=_pairs(
            "min/max floor/ceil startsWith/endsWith indexOf/lastIndexOf toLowerCase/toUpperCase anyMatch/allMatch "
            "addFirst/addLast isBefore/isAfter"
        ),
        tidiers=_set("trim strip toLowerCase toUpperCase replace replaceAll substring filter sorted distinct"),
    ),
}

# These names mean the same in every grammar that has them.
IFS = _set("if_statement if_expression")
BINARY = _set("binary_expression binary_operator boolean_operator comparison_operator")
CALLS = _set("call call_expression method_invocation")
MEMBERS = _set("attribute member_expression selector_expression field_expression field_access")
COMMENTS = _set("comment line_comment block_comment")
STRINGS = _set("string template_string string_literal raw_string_literal interpreted_string_literal")
JUMPS = _set(
    "return_statement return_expression break_statement break_expression continue_statement continue_expression "
    "raise_statement throw_statement"
)


def grammar_of(path: str) -> Grammar | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])
