"""One component's extensions, from a SAT solver.

Of `n` arguments, variable `i + 1` says that argument `i` is in the extension, and `n + i + 1` that the
extension attacks it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

import pysolvers
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF
from pysat.solvers import Solver

SOLVER = "glucose4"

Attackers = list[list[int]]
Clauses = Iterator[list[int]]


def solve(
    attackers: Attackers, semantics: str, largest_only: bool, random: Random | None = None
) -> Iterator[list[int]]:
    """Yield each extension once, as places. With `random`, each search starts from a random guess."""
    size, clauses = len(attackers), _ENCODINGS[semantics](attackers)
    if not largest_only:
        with _interruptible(), Solver(SOLVER, bootstrap_with=clauses) as solver:
            yield from _enumerate(solver, size, semantics, [], random)
        return
    formula = WCNF()
    formula.extend(clauses)
    formula.extend([[place + 1] for place in range(size)], weights=[1] * size)
    with _interruptible(), RC2(formula, solver=SOLVER, adapt=True, exhaust=True) as optimiser:
        if optimiser.compute() is not None:
            # The assumptions that MaxSAT ends with hold in just the models of the greatest size.
            largest = optimiser.sels + optimiser.sums
            yield from _enumerate(optimiser.oracle, size, "largest", largest, random)


@contextmanager
def _interruptible() -> Iterator[None]:
    """PySAT reports Ctrl-C during a search as an error of its own."""
    try:
        yield
    except pysolvers.error as error:
        if "keyboard interrupt" in str(error):
            raise KeyboardInterrupt from None
        raise


def _enumerate(
    solver: Solver, size: int, kind: str, assumptions: list[int], random: Random | None
) -> Iterator[list[int]]:
    while True:
        if random:
            solver.set_phases([random.choice((-1, 1)) * (place + 1) for place in range(solver.nof_vars())])
        if not solver.solve(assumptions):
            return
        model = solver.get_model()[:size]
        if kind == "preferred":
            model = _grown(solver, model)
        elif kind == "complete":
            solver.add_clause([-literal for literal in model])
        else:
            # None of these extensions holds another, so a shorter clause rules out just this one.
            solver.add_clause([-literal for literal in model if literal > 0])
        yield [literal - 1 for literal in model if literal > 0]


def _grown(solver: Solver, model: list[int]) -> list[int]:
    """Enlarge a complete extension until it is maximal, and rule out that one and all its subsets."""
    while True:
        outside = [-literal for literal in model if literal < 0]
        solver.add_clause(outside)
        solver.set_phases(outside)  # fewer, larger steps
        if not solver.solve([literal for literal in model if literal > 0]):
            return model
        model = solver.get_model()[: len(model)]


def _conflict_free(attackers: Attackers) -> Clauses:
    for target, sources in enumerate(attackers):
        yield from ([-target - 1, -source - 1] for source in sources)


def _stable(attackers: Attackers) -> Clauses:
    """An argument is in, or one of its attackers is."""
    yield from _conflict_free(attackers)
    for target, sources in enumerate(attackers):
        yield [place + 1 for place in (target, *sources)]


def _naive(attackers: Attackers) -> Clauses:
    """Without self-attacks, the naive extensions are the stable ones once every attack is mutual."""
    rivals = [set(sources) for sources in attackers]
    for target, sources in enumerate(attackers):
        for source in sources:
            rivals[source].add(target)
    return _stable([sorted(places) for places in rivals])


def _complete(attackers: Attackers) -> Clauses:
    """An argument is out just when some attacker is in, and in just when every attacker is out."""
    size = len(attackers)
    for target, sources in enumerate(attackers):
        is_in, is_out = target + 1, size + target + 1
        yield [-is_in, -is_out]
        yield [-is_out, *(source + 1 for source in sources)]
        yield [is_in, *(-size - source - 1 for source in sources)]
        for source in sources:
            yield [is_out, -source - 1]
            yield [-is_in, size + source + 1]


_ENCODINGS = {"naive": _naive, "preferred": _complete, "complete": _complete, "stable": _stable}
