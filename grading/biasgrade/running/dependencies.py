"""Which statements an answer needs. Result cells are slow, so of theirs only these are run."""

from collections import defaultdict
from collections.abc import Collection

from biasgrade.running.statements import Statement


class Dependencies:
    def __init__(self, code: list[Statement], exercises: Collection[str]) -> None:
        self._code = code
        self._exercises = exercises
        self._givers: dict[str, list[Statement]] = defaultdict(list)
        for statement in code:
            for name in statement.names.defines | statement.names.assigns:
                self._givers[name].append(statement)
        defined = {name for statement in code for name in statement.names.defines}
        self.variables = self._givers.keys() - defined
        changes = [(statement, self._variables_behind(statement.names.acts_on)) for statement in code]
        for statement, variables in changes:
            for name in variables:
                self._givers[name].append(statement)

    def needed_by(self, exercise: str) -> set[Statement]:
        """All that gives or may change the exercise's function, or a name that those use in turn."""
        needed: set[Statement] = set()
        names, seen = {exercise, "*"}, set[str]()
        while names := names - seen:
            seen |= names
            found = {statement for name in names for statement in self._givers.get(name, [])} - needed
            needed |= found
            names = {name for statement in found for name in statement.names.uses}
        return needed

    def up_to_check(self, exercise: str) -> list[Statement]:
        """The code that had run when the exercise's last definition was checked."""
        definitions = [at for at, statement in enumerate(self._code) if exercise in statement.names.defines]
        if not definitions:
            definitions = [at for at, statement in enumerate(self._code) if exercise in statement.names.assigns][:1]
        start = definitions[-1] if definitions else len(self._code)
        checks = (at for at in range(start, len(self._code)) if exercise in self._code[at].names.checks)
        return self._code[: next(checks, start) + 1]

    def _variables_behind(self, names: set[str]) -> set[str]:
        """The variables among these names, and those that the helper functions among them reach."""
        seen: set[str] = set()
        while names := names - seen:
            seen |= names
            helpers = names - self.variables - set(self._exercises)
            givers = [statement.names for name in helpers for statement in self._givers.get(name, [])]
            names = {name for giver in givers for name in giver.uses | giver.assigns}
        return seen & self.variables
