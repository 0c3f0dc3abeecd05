"""A coach's page for one debate."""

from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx

from argscore.debates.reading import STANCES, Debate
from argscore.graphs.semantics import grounded
from argscore.learning.significance import LEVEL
from argscore.reports.maps import facing_map
from argscore.reports.pages import write_page

SYMBOLS = {"stands": "✓", "falls": "✗", "undecided": "?"}


class Shown(NamedTuple):
    number: int
    name: str
    stance: str
    status: str
    texts: list[str]
    attacks: list[int]
    attackers: list[int]


def statuses(framework: nx.DiGraph) -> dict[Any, str]:
    """Label by the grounded extension, the one verdict that every complete extension shares."""
    accepted = grounded(framework)
    defeated = {target for argument in accepted for target in framework[argument]}
    return {each: "stands" if each in accepted else "falls" if each in defeated else "undecided" for each in framework}


def shown_arguments(debate: Debate, language: str) -> list[Shown]:
    """List the arguments that take part in an attack, then the others."""
    framework, texts = debate.framework(), {unit.id: unit.texts[language] for unit in debate.units}
    order = sorted(framework, key=lambda argument: not framework.degree(argument))
    number, status = {argument: place for place, argument in enumerate(order)}, statuses(framework)
    return [
        Shown(
            number[argument],
            f"{framework.nodes[argument]['stance'][0]}{argument}",
            framework.nodes[argument]["stance"],
            status[argument],
            [texts[unit] for unit in framework.nodes[argument]["units"]],
            sorted(number[target] for target in framework.successors(argument)),
            sorted(number[source] for source in framework.predecessors(argument)),
        )
        for argument in order
    ]


def write_debate_page(
    file: Path,
    debate: Debate,
    language: str,
    probabilities: list[float],
    metrics: dict[str, Any] | None,
    notices: list[str],
) -> None:
    arguments = shown_arguments(debate, language)
    attacks = [(argument.number, target) for argument in arguments for target in argument.attacks]
    in_conflict = [argument for argument in arguments if argument.attacks or argument.attackers]
    unanswered = {
        stance: [(s, t) for s, t in attacks if arguments[t].stance == stance and not arguments[s].attackers]
        for stance in STANCES
    }
    is_better = metrics and metrics["log_loss"] < metrics["baseline"]["log_loss"]
    write_page(
        file,
        "debate.html",
        title=debate.id,
        notices=notices,
        language=language,
        symbols=SYMBOLS,
        probabilities=dict(zip(STANCES, probabilities, strict=True)),
        record=metrics,
        beats_base_rate=bool(metrics and is_better and metrics["test"]["pvalue"] < LEVEL),
        arguments=arguments,
        unanswered=unanswered,
        map=facing_map([argument.stance == STANCES[0] for argument in in_conflict], attacks),
    )
