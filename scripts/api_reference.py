"""Generate docs/api/ from the docstrings, and list the omissions in them: python scripts/api_reference.py

A docstring is prose, followed by any of the sections in `SECTION_PATTERN`. An attribute's docstring is the string
below it. A function that returns a value needs a "Returns:" section, or a summary that starts with "Return".
"""

import ast
import copy
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

OUTPUT_DIRECTORY = Path(__file__).parent.parent / "docs" / "api"
BUILT_IN_PROBLEMS = ["ipd", "dollar", "smm", "nash", "exploit", "gan", "openspiel"]
MODULES_BY_PAGE = {
    "gameopt": ["gameopt"],
    "report": ["gameopt.report"],
    "games": ["gameopt.games"],
    "problems": [f"gameopt_problems.{name}" for name in BUILT_IN_PROBLEMS],
    "toolkit": ["gameopt.toolkit"],
}
PUBLIC_MODULES = [module for modules in MODULES_BY_PAGE.values() for module in modules]
GENERATED_NOTE = "<!-- Written by scripts/api_reference.py. Edit the docstrings. -->"
IMPORTS_NOTE = "Examples assume `import gameopt`, `from gameopt import games` and `import numpy as np`."
SECTION_PATTERN = re.compile(r"^(Args|Returns|Raises|Example|References):\n((?:(?:    .*)?\n)*)", re.MULTILINE)
SIGNATURE_WIDTH = 110

# By class, the members that only gameopt itself calls. They are not in the API, and may change without notice.
INTERNAL = {
    "Configurable": "get_option_error",
    "MatchProblem": "fixed_opponents",
    "Space": "enumerate_genomes generate_neighbors get_adjacent_values get_gene_types has_equal_bins is_genome_literal "
    "is_name_without_genome scale_from_start_box scale_to_start_box text_format to_dict validate_definition",
    "Optimizer": "create_search with_defaults",
    "Result": "drop_snapshots split_by_snapshot verification_sample",
    "Machine": "compute_mean_active_state_count estimate_active_state_count from_branches to_moore_form",
    "Encounter": "compute_mean_payoffs simulate_match",
    "BuiltInProblem": "report_module report_sections rule_texts study_parts",
    "IPD": "build_dispatcher dispatcher has_bundled_front has_classic_form opponent_set_label",
    "SMM": "compute_side_payoffs compute_transition_usage",
    "Nash": "study_overview",
}


@dataclass
class Entry:
    """A public name, or a member of a public class."""

    name: str
    docstring: str
    signature: str = ""
    parameters: list[str] = field(default_factory=list)
    """The parameters that `docstring` must describe."""
    returns_value: bool = False
    """Whether `docstring` must describe a result."""
    members: list[Entry] = field(default_factory=list)
    options: list[tuple[str, str]] = field(default_factory=list)

    @cached_property
    def sections(self) -> dict[str, str]:
        """The text of each section of `docstring`, by title."""
        sections = SECTION_PATTERN.findall(self.docstring + "\n")
        return {title: textwrap.dedent(body).strip() for title, body in sections}

    @cached_property
    def argument_descriptions(self) -> dict[str, str]:
        """The text of each item of the section "Args", by parameter name."""
        lines = re.sub(r"\n +", " ", self.sections.get("Args", "")).splitlines()
        return dict(line.split(": ", 1) for line in lines)


def parse_definitions(statements: list[ast.stmt]) -> dict[str, Entry]:
    """Return the functions, classes and attributes that `statements` define, by name."""
    entries = {}
    for node, next_node in zip(statements, [*statements[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef):
            entries[node.name] = build_function_entry(node)
        elif isinstance(node, ast.ClassDef):
            members = list(parse_definitions(node.body).values())
            entries[node.name] = Entry(node.name, ast.get_docstring(node) or "", members=members)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.TypeAlias):
            name = ast.unparse(next(ast.iter_child_nodes(node)))
            has_docstring = isinstance(next_node, ast.Expr) and isinstance(next_node.value, ast.Constant)
            entries[name] = Entry(name, inspect.cleandoc(next_node.value.value) if has_docstring else "")
    return entries


def build_function_entry(node: ast.FunctionDef) -> Entry:
    """Return the entry of the function `node`. A property's entry has no signature."""
    docstring = ast.get_docstring(node) or ""
    if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
        return Entry(node.name, docstring)
    arguments = [*node.args.posonlyargs, *node.args.args, node.args.vararg, *node.args.kwonlyargs, node.args.kwarg]
    parameters = [argument.arg for argument in arguments if argument and argument.arg not in ("self", "cls")]
    returns_value = node.returns is not None and ast.unparse(node.returns) not in ("None", "NoReturn", "Never")
    return Entry(node.name, docstring, format_signature(node), parameters, returns_value)


def format_signature(node: ast.FunctionDef) -> str:
    """Format the parameters of `node` with their defaults, and its return type. Parameter types are omitted."""
    arguments = copy.deepcopy(node.args)
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    parameter_list = re.sub(r"^(self|cls)\b(, /)?(, )?", "", ast.unparse(arguments))
    if node.returns is None or node.name == "__init__":
        return f"({parameter_list})"
    return f"({parameter_list}) -> " + ast.unparse(node.returns).replace("'", "")


@cache
def parse_module(module_name: str) -> dict[str, Entry]:
    """Return the definitions in the source of the module `module_name`."""
    return parse_definitions(ast.parse(inspect.getsource(import_module(module_name))).body)


def iterate_exports(module_name: str) -> Iterator[tuple[str, object, str]]:
    """Yield each name that `module_name` exports, with its value and the name of the module that defines it."""
    module = import_module(module_name)
    for name in sorted(module.__all__, key=str.lower):
        value = getattr(module, name)
        if inspect.isclass(value) or inspect.isfunction(value):
            yield name, value, value.__module__
        elif not inspect.ismodule(value):
            stub_source = Path(module.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
            yield (
                name,
                value,
                resolve_name(re.search(rf"from (\S+) import {name} ", stub_source)[1], module.__package__),
            )


@cache
def find_public_classes() -> set[type]:
    """Return the classes that have their own entry, to which a subclass's entry can refer."""
    return {value for module in PUBLIC_MODULES for _, value, _ in iterate_exports(module) if inspect.isclass(value)}


def list_gameopt_bases(cls: type) -> list[type]:
    """List `cls` and those of its base classes that gameopt defines, in method resolution order."""
    return [base for base in cls.__mro__ if base.__module__.startswith("gameopt")]


def get_class_definition(cls: type) -> Entry:
    """Return the entry that the source of `cls` defines, without inherited members."""
    return parse_module(cls.__module__)[cls.__name__]


def collect_members(cls: type) -> dict[str, Entry]:
    """Return the members of `cls` by name, each from the nearest base class that documents it."""
    members: dict[str, Entry] = {}
    for base in list_gameopt_bases(cls):
        for member in get_class_definition(base).members:
            if member.name not in members or not (members[member.name].docstring or member.name == "__init__"):
                members[member.name] = member
    return members


def build_class_entry(name: str, cls: type) -> Entry:
    """Return the entry of `cls`, with its options and with the members that no public base class lists."""
    base_classes = list_gameopt_bases(cls)
    parent_class = next((base for base in base_classes[1:] if base in find_public_classes()), None)
    members = collect_members(cls)
    definition = get_class_definition(cls)
    entry = Entry(
        name, definition.docstring + (f"\n\nA subclass of `{parent_class.__name__}`." if parent_class else "")
    )
    options = cls.option_fields() if hasattr(cls, "option_fields") else {}
    for option, option_field in options.items():
        default_suffix = "" if option_field.is_required() else f" = {option_field.default!r}"
        entry.options.append((option + default_suffix, option_field.description or members[option].docstring))
    if "__init__" in members and not hasattr(cls, "option_fields"):
        entry.signature = members["__init__"].signature
        entry.parameters = members["__init__"].parameters
    internal_names = {member for base in base_classes for member in INTERNAL.get(base.__name__, "").split()}
    inherited_names = collect_members(parent_class).keys() if parent_class else set()
    documented_names = {member.name for member in definition.members if member.docstring}
    for member in members.values():
        if member.name.startswith("_") or member.name in internal_names or member.name in options:
            continue
        if member.name not in inherited_names:
            entry.members.append(member)
        elif member.name in documented_names:  # The parent's entry describes the parameters and the result.
            entry.members.append(Entry(member.name, member.docstring, member.signature))
    return entry


def build_module_entries(module_name: str) -> list[Entry]:
    """Return the entries of the names that `module_name` exports."""
    return [
        build_class_entry(name, value) if inspect.isclass(value) else parse_module(defining_module)[name]
        for name, value, defining_module in iterate_exports(module_name)
    ]


def find_omissions(entry: Entry, owner: str) -> Iterator[str]:
    """Yield a message for each omission or unknown parameter in the docstrings of `entry` and its members."""
    qualified_name = f"{owner}.{entry.name}"
    if not entry.docstring:
        yield f"{qualified_name} has no docstring"
    documented_parameters = {argument.lstrip("*") for argument in entry.argument_descriptions}
    if missing_parameters := [parameter for parameter in entry.parameters if parameter not in documented_parameters]:
        yield f"{qualified_name} lacks under Args: {', '.join(missing_parameters)}"
    if entry.parameters and (unknown_parameters := sorted(documented_parameters - set(entry.parameters))):
        yield f"{qualified_name} has no parameter {', '.join(unknown_parameters)}"
    if entry.returns_value and "Returns" not in entry.sections and not entry.docstring.startswith("Return"):
        yield f"{qualified_name} does not describe its result"
    yield from (f"{qualified_name} does not describe the option {option}" for option, text in entry.options if not text)
    for member in entry.members:
        yield from find_omissions(member, qualified_name)


def list_all_omissions() -> list[str]:
    """List the omissions in the docstrings of all public names."""
    return [
        message
        for module in PUBLIC_MODULES
        for entry in build_module_entries(module)
        for message in find_omissions(entry, module)
    ]


def list_unknown_internal_members() -> list[str]:
    """List the members in `INTERNAL` that their class does not have."""
    classes_by_name = {base.__name__: base for cls in find_public_classes() for base in list_gameopt_bases(cls)}
    return [
        f"INTERNAL lists {class_name}.{member_name}, which does not exist"
        for class_name, member_names in INTERNAL.items()
        for member_name in member_names.split()
        if class_name not in classes_by_name or member_name not in collect_members(classes_by_name[class_name])
    ]


def render_table(heading: str, rows: list[tuple[str, str]]) -> list[str]:
    """Return a Markdown table of the names and descriptions in `rows`, or an empty list if there are none."""
    cells = [(name, " ".join(text.split()).replace("|", r"\|")) for name, text in rows]
    lines = [f"| `{name}` | {text} |" for name, text in cells]
    return ["\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])] if rows else []


def render_entry(entry: Entry, owner: str = "") -> list[str]:
    """Return `entry` as Markdown blocks. Attributes and properties are in one table, and each method has a heading."""
    blocks = [f"### {owner}.{entry.name}" if owner else f"## {entry.name}"]
    if entry.signature:
        signature = textwrap.fill(
            entry.name + entry.signature, SIGNATURE_WIDTH, subsequent_indent="    ", break_on_hyphens=False
        )
        blocks.append(f"```text\n{signature}\n```")
    blocks.append(re.sub(r"\n{3,}", "\n\n", SECTION_PATTERN.sub("\n", entry.docstring + "\n")).strip())
    blocks += render_table("Parameter", list(entry.argument_descriptions.items()))
    blocks += render_table("Option", entry.options)
    for title, body in entry.sections.items():
        if title == "Example":
            blocks.append(f"```pycon\n{body}\n```")
        elif title != "Args":
            blocks.append(f"**{title}:** {body}")
    attributes = [(member.name, member.docstring) for member in entry.members if not member.signature]
    blocks += render_table("Attribute", attributes)
    for member in entry.members:
        if member.signature:
            blocks += render_entry(member, entry.name)
    return blocks


def render_page(page_name: str) -> str:
    """Return the Markdown text of the page `page_name`, which is a key of `MODULES_BY_PAGE`."""
    page_links = [name if name == page_name else f"[{name}]({name}.md)" for name in MODULES_BY_PAGE]
    blocks = [GENERATED_NOTE, "API: " + " · ".join(page_links), IMPORTS_NOTE]
    for module in MODULES_BY_PAGE[page_name]:
        entries = build_module_entries(module)
        index_links = ", ".join(f"[`{entry.name}`](#{entry.name.lower()})" for entry in entries)
        blocks += [f"# {module}", inspect.getdoc(import_module(module)), index_links]
        for entry in entries:
            blocks += render_entry(entry)
    return "\n\n".join(blocks) + "\n"


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for page_name in MODULES_BY_PAGE:
        (OUTPUT_DIRECTORY / f"{page_name}.md").write_text(render_page(page_name), encoding="utf-8")
    sys.exit("\n".join(list_all_omissions() + list_unknown_internal_members()) or 0)


if __name__ == "__main__":
    main()
