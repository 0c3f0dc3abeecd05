"""sp-ranking of every training essay's graph, against listing the paths with networkx. Takes minutes.

python benchmarks/sp_ranking.py DATA RUN    # the run gives the word vectors
"""

import math
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import networkx as nx

import argscore
from argscore.api.runs import predictor


def by_listing(graph: nx.DiGraph) -> dict[int, float]:
    weights = nx.get_edge_attributes(graph, "weight")
    influence = dict.fromkeys(graph, 1.0)
    for cycle in nx.simple_cycles(graph):
        product = math.prod(weights[edge] for edge in pairwise([*cycle, cycle[0]]))
        for node in cycle:
            influence[node] *= product
    totals, counts = dict.fromkeys(graph, 0.0), dict.fromkeys(graph, 0)
    for source in graph:
        # One search for all targets, which is several times quicker than one for each.
        for path in nx.all_simple_paths(graph, source, set(graph) - {source}):
            counts[path[-1]] += 1
            totals[path[-1]] += math.prod(map(weights.get, pairwise(path))) * math.prod(map(influence.get, path))
    return {node: 1 + totals[node] / max(counts[node], 1) for node in graph}


def timed(rank: Callable[[nx.DiGraph], dict], graphs: list[nx.DiGraph]) -> tuple[list[float], float]:
    started = time.process_time()
    scores = [score for graph in graphs for score in rank(graph).values()]
    return scores, time.process_time() - started


if __name__ == "__main__":
    run = predictor(sys.argv[2]).members[""]
    features = run.task.features(run.task.read_training(Path(sys.argv[1])).content, run.shared)
    graphs = [nx.DiGraph(weights) for weights in features.graphs.weights]
    (ours, quick), (listed, slow) = timed(argscore.sp_ranking, graphs), timed(by_listing, graphs)
    print(
        f"{len(graphs):,} essays; largest difference {max(abs(a - b) for a, b in zip(ours, listed, strict=True)):.1e}"
    )
    print(f"sp_ranking {quick:.2f} s, listing paths {slow:.0f} s of CPU time: {slow / quick:.0f} times as fast")
