"""Make mutants of a solution: the small mistakes that a student might make, each by one change.

mutmut and cosmic-ray do this to files on disk, and start a test run for each. A solution is a notebook cell, and
hundreds of its mutants must be tried in seconds.
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

OPERATORS: dict[type, list[type]] = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.Gt, ast.LtE],
    ast.LtE: [ast.GtE, ast.Lt],
    ast.Gt: [ast.Lt, ast.GtE],
    ast.GtE: [ast.LtE, ast.Gt],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
_OPPOSITES = [("min", "max"), ("argmin", "argmax"), ("idxmin", "idxmax"), ("any", "all"), ("mean", "sum")]
FUNCTIONS = {
    **dict(_OPPOSITES),
    **{b: a for a, b in _OPPOSITES},
    "round": "int",
    "log": "log2",
    "percentile": "quantile",
}

Change = tuple[str, ast.AST]  # in words, and the node that takes the place of the right one


@dataclass(frozen=True)
class Mutant:
    change: str  # such as `a < b -> a > b`. A second one that reads the same ends in #2
    line: int
    tree: ast.Module
    old: ast.expr | ast.stmt
    new: ast.AST


@dataclass
class LoopGuard:
    """Stops a mutant that would loop for ever. Counting turns, and not seconds, gives every machine one verdict."""

    most_turns: float
    turns: int = 0

    def run(self, tree: ast.Module, variables: dict[str, Any]) -> None:
        """Its loops count their turns here, also when they are called later."""
        tree = copy.deepcopy(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.For | ast.While):
                node.body.insert(0, ast.parse("_turn()").body[0])
        variables["_turn"] = self._turn
        exec(compile(ast.fix_missing_locations(tree), "<solution>", "exec"), variables)

    def _turn(self) -> None:
        self.turns += 1
        if self.turns > self.most_turns:
            self.turns = 0  # for the next case
            raise TimeoutError("this loop does not end")


def mutants(source: str, lines: set[int] | None = None) -> Iterator[Mutant]:
    """Each mutant of these lines, or else of what stands between BEGIN SOLUTION and END SOLUTION."""
    tree, answer = ast.parse(source), lines or _answer_lines(source)
    twins, seen, said = _twins(tree), {ast.dump(tree)}, Counter[str]()
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.expr | ast.stmt) and node.lineno in answer]
    # Dropping a switch has the same effect as flipping it.
    switches = [node.value for node in ast.walk(tree) if isinstance(node, ast.keyword) and _is(node.value, bool)]
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
        for change, wrong in () if node in switches else _changes(node, twins):
            # deepcopy takes `wrong` for the copy that it has already made of `node`.
            mutated = copy.deepcopy(tree, {id(node): copy.deepcopy(wrong)})
            if (dump := ast.dump(mutated)) not in seen:
                seen.add(dump)
                said[change] += 1
                label = change if said[change] == 1 else f"{change} #{said[change]}"
                yield Mutant(label, node.lineno, mutated, node, wrong)


def _answer_lines(source: str) -> set[int]:
    lines, inside = set(), False
    for number, line in enumerate(source.splitlines(), start=1):
        inside = (inside or "# BEGIN SOLUTION" in line) and "# END SOLUTION" not in line
        if inside:
            lines.add(number)
    return lines


def _twins(tree: ast.Module) -> dict[str, ast.expr]:
    """What each name or key is easily taken for: the next argument of its type, name unpacked with it, or key."""
    families: dict[object, dict[str, ast.expr]] = {}

    def join(family: object, member: ast.expr) -> None:
        families.setdefault(family, {})[ast.unparse(member)] = member

    for node in ast.walk(tree):
        match node:
            case ast.arguments(args=arguments):
                for argument in arguments:
                    kind = argument.annotation and ast.unparse(argument.annotation)
                    join((node, kind), ast.Name(argument.arg, ast.Load()))
            case ast.Tuple(elts=names, ctx=ast.Store()):
                for name in names:
                    if isinstance(name, ast.Name) and name.id != "_":
                        join(node, ast.Name(name.id, ast.Load()))
            case ast.Subscript(slice=ast.Constant(value=str()), ctx=ast.Load()):
                join(ast.unparse(node.value), node)
    twins: dict[str, ast.expr] = {}
    for family in families.values():
        first, *rest = family.values()
        twins.update(zip(family, [*rest, first], strict=True))
    return twins


def _changes(node: ast.AST, twins: dict[str, ast.expr]) -> Iterator[Change]:
    for wrong in _replacements(node, twins):
        yield f"{ast.unparse(node)} -> {ast.unparse(wrong)}", wrong
    if isinstance(node, ast.Call):
        for keyword in node.keywords:
            if keyword.arg != "strict":  # zip's guard against bad input changes no answer
                rest = [other for other in node.keywords if other is not keyword]
                yield f"without {ast.unparse(keyword)}", _with(node, keywords=rest)
    if isinstance(node, ast.IfExp):
        yield f"without if {ast.unparse(node.test)}", node.body
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield f"without {ast.unparse(node)}", ast.Pass()


def _replacements(node: ast.AST, twins: dict[str, ast.expr]) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=operators):
            for place, operator in enumerate(operators):
                for other in OPERATORS[type(operator)]:
                    yield _with(node, ops=[*operators[:place], other(), *operators[place + 1 :]])
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(node.op), []))
            if isinstance(node, ast.BoolOp):
                yield from node.values
            elif isinstance(node, ast.BinOp):
                yield from (node.left, node.right)  # a dropped weight, term or condition
                if isinstance(node.op, ast.Sub | ast.Div):
                    yield _with(node, left=node.right, right=node.left)
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1 if isinstance(value, int) else 2 * value or 1.0)
        case ast.List(elts=items) | ast.Tuple(elts=items) if len(items) > 1 and all(_is(item, str) for item in items):
            yield from (_with(node, elts=[kept for kept in items if kept is not item]) for item in items)
        case ast.Attribute(attr="nan"):
            yield ast.Constant(0.0)
        case ast.Attribute(attr=name) if name in FUNCTIONS:
            yield _with(node, attr=FUNCTIONS[name])
        case ast.Call(func=ast.Name(id="abs") | ast.Attribute(attr="abs"), args=[signed]):
            yield signed
        case ast.Call(func=ast.Attribute(attr="abs" | "copy", value=plain), args=[]):
            yield plain
        case ast.Call(func=ast.Name(id=name)) if name in FUNCTIONS:
            yield _with(node, func=ast.Name(FUNCTIONS[name], ast.Load()))
        case ast.Name(ctx=ast.Load()) | ast.Subscript(ctx=ast.Load()) if ast.unparse(node) in twins:
            yield twins[ast.unparse(node)]


def _is(node: ast.expr, kind: type) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, kind)


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
