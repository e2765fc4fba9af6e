"""Hashes of Python source that are equal across Python versions, and ignore comments, docstrings and formatting."""

import __future__

import ast
import dis
import hashlib
import linecache
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import NamedTuple

HASH_LENGTH = 20
_IGNORED_FIELDS = frozenset({"kind", "type_comment", "type_ignores"})
_DYNAMIC_IMPORTERS = frozenset({"__import__", "import_module"})
_FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class SourceSummary(NamedTuple):
    """The hash of a module or a function, and the names that it refers to."""

    digest: str
    imports: frozenset[str] = frozenset()
    """Every module that it may import. A relative import keeps its leading dots."""
    identifiers: frozenset[str] = frozenset()
    """Its attribute names and string literals."""


def hash_text(text: str | bytes) -> str:
    """Return the SHA-256 digest of `text`, truncated to `HASH_LENGTH` hexadecimal digits."""
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return hashlib.sha256(data).hexdigest()[:HASH_LENGTH]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _format_literal(value: object) -> str:
    return hex(value) if type(value) is int else ascii(value)


def _iterate_tokens(tree: ast.AST) -> Iterator[str]:
    """Serialize `tree`. Unlike `ast.dump`, omit every empty field, because Python versions add optional fields."""
    stack: list[object] = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, ast.Constant):
            yield f"Constant {_format_literal(node.value)}"
        elif isinstance(node, ast.AST):
            node_attributes = {
                name: value for name, value in ast.iter_fields(node) if value and name not in _IGNORED_FIELDS
            }
            yield " ".join([type(node).__name__, *node_attributes])
            stack += node_attributes.values()
        elif isinstance(node, list):
            children = [child for child in node if not _is_docstring(child)]
            yield f"list {len(children)}"
            stack += children
        else:
            yield ascii(node)


def _iterate_imports(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=aliases):
            yield from (alias.name for alias in aliases)
        case ast.ImportFrom(module=module, names=aliases, level=level):
            parent = "." * level + (module or "")
            yield parent
            yield from (f"{parent}{'.' if module else ''}{alias.name}" for alias in aliases if alias.name != "*")
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[ast.Constant(value=str(module)), *_]):
            if name in _DYNAMIC_IMPORTERS:
                yield module


def _summarize_tree(tree: ast.AST) -> SourceSummary:
    imports: set[str] = set()
    identifiers: set[str] = set()
    for node in ast.walk(tree):
        imports.update(_iterate_imports(node))
        if isinstance(node, ast.Attribute):
            identifiers.add(node.attr)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            identifiers.add(node.value)
    return SourceSummary(hash_text("\n".join(_iterate_tokens(tree))), frozenset(imports), frozenset(identifiers))


@lru_cache(maxsize=1024)
def summarize_source(source: bytes) -> SourceSummary:
    """Summarize a module's source. Source that does not parse is hashed as bytes."""
    try:
        return _summarize_tree(ast.parse(source))
    except SyntaxError, ValueError:
        return SourceSummary(hash_text(source))


def iterate_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code` and every code object nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iterate_code_objects(constant)


@lru_cache(maxsize=64)
def _parse_source(source: str) -> ast.Module:
    return ast.parse(source)


@lru_cache(maxsize=256)
def _compile_source(source: str, statement_index: int | None, flags: int) -> frozenset[CodeType]:
    """Return the code objects of `source`, or of one statement compiled alone, as IPython compiles a cell."""
    module = _parse_source(source)
    if statement_index is not None:
        module = ast.Module([module.body[statement_index]], [])
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return frozenset(iterate_code_objects(compile(module, "<source>", "exec", flags, dont_inherit=True)))


def _get_first_line(node: ast.stmt | ast.expr) -> int:
    return min(child.lineno for child in (node, *getattr(node, "decorator_list", ())))


@lru_cache(maxsize=1024)
def _find_definition(code: CodeType, source: str) -> SourceSummary | None:
    """Summarize the definition of `code` in `source`. Return None unless `source` compiles to exactly `code`."""
    compiler_flags = code.co_flags & __future__.annotations.compiler_flag
    for index, statement in enumerate(_parse_source(source).body):
        if not _get_first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0):
            continue
        if code not in _compile_source(source, None, compiler_flags) and code not in _compile_source(
            source, index, compiler_flags
        ):
            continue
        candidate_nodes = [
            node
            for node in ast.walk(statement)
            if isinstance(node, _FUNCTION_NODES)
            and _get_first_line(node) == code.co_firstlineno
            and getattr(node, "name", "<lambda>") == code.co_name
        ]
        enclosing_nodes = [node for node in candidate_nodes if _contains_instructions(node, code)]
        if enclosing_nodes:
            # Several lambdas can share a line. The last is the innermost.
            return _summarize_tree(enclosing_nodes[-1])
    return None


def _contains_instructions(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, code: CodeType) -> bool:
    if not isinstance(node, ast.Lambda):
        return True
    start_position = (node.body.lineno, node.body.col_offset)
    end_position = (node.body.end_lineno or 0, node.body.end_col_offset or 0)
    positions = [
        (line, column) for line, _, column, end_column in code.co_positions() if line and column and end_column
    ]
    return bool(positions) and all(start_position <= position < end_position for position in positions)


def _format_constant(constant: object) -> str:
    if isinstance(constant, frozenset):
        return ascii(sorted(map(_format_constant, constant)))
    return "code" if isinstance(constant, CodeType) else _format_literal(constant)


def _summarize_bytecode(code: CodeType) -> SourceSummary:
    code_objects = list(iterate_code_objects(code))
    code_attributes = [
        (
            code_object.co_code,
            [*map(_format_constant, code_object.co_consts)],
            code_object.co_names,
            code_object.co_varnames,
        )
        for code_object in code_objects
    ]
    exception_tables = [code_object.co_exceptiontable for code_object in code_objects]
    imports = {
        instruction.argval
        for code_object in code_objects
        for instruction in dis.get_instructions(code_object)
        if instruction.opname == "IMPORT_NAME"
    }
    identifiers = {
        name
        for code_object in code_objects
        for name in code_object.co_names + code_object.co_consts
        if type(name) is str
    }
    return SourceSummary(
        hash_text(ascii([code_attributes, exception_tables])), frozenset(imports), frozenset(identifiers)
    )


def summarize_function(function: FunctionType) -> SourceSummary:
    """Summarize the definition of `function`, in a file or a notebook cell.

    Use its bytecode if it has no source, as after `exec`, or if its file was edited after it was loaded.
    """
    code = function.__code__
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename))
    with suppress(SyntaxError, ValueError):
        if summary := _find_definition(code, source):
            return summary
    return _summarize_bytecode(code)
