"""Which of the notebook's names a top-level statement gives, uses or may change."""

import ast
import symtable
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

ONLY_SHOWS = ("print", "display")


@dataclass(frozen=True)
class Names:
    defines: set[str] = field(default_factory=set)  # functions, classes and imports. `*` stands for any name
    assigns: set[str] = field(default_factory=set)  # variables, or parts of them
    uses: set[str] = field(default_factory=set)  # inside its functions too, but not their own arguments and locals
    acts_on: set[str] = field(default_factory=set)  # those in a call whose result is dropped, as in `TAGS.add(tag)`
    checks: set[str] = field(default_factory=set)  # the exercises whose check it runs


def names_in(statement: ast.stmt, code: str = "") -> Names:
    """`code` is the statement as text, where the caller has that already."""
    names = Names()
    with suppress(SyntaxError):  # such as a stray `return`, which fails when it is run
        _add_symbols(names, symtable.symtable(code or ast.unparse(statement), "<cell>", "exec"))
    for node in _outside_functions(statement):
        match node:
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                names.defines.add("*")
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                names.assigns.update(_mentioned(node.value))
            case ast.Call(func=ast.Name(id="check"), args=[ast.Constant(value=str(name)) | ast.Name(id=name)]):
                names.checks.add(name)
            case ast.Expr(value=ast.Call(func=function)) if getattr(function, "id", "") not in ONLY_SHOWS:
                names.acts_on.update(_mentioned(node))
    return names


def _add_symbols(names: Names, table: symtable.SymbolTable, is_top: bool = True) -> None:
    for symbol in table.get_symbols():
        if is_top or symbol.is_global():
            if symbol.is_referenced():
                names.uses.add(symbol.get_name())
            if symbol.is_imported() or symbol.is_namespace():
                names.defines.add(symbol.get_name())
            elif symbol.is_assigned():
                names.assigns.add(symbol.get_name())
    for inner in table.get_children():
        _add_symbols(names, inner, is_top=False)


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)


def _mentioned(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
