"""The range that schemes are scored over, and their order."""

from itertools import zip_longest

import numpy as np

from ibplane._types import Floats
from ibplane.analysis.held_out._bootstrap import interval
from ibplane.analysis.results._ipar import envelope_of, polyline, scored_line
from ibplane.analysis.results._result import Leader, Rank, Trajectory
from ibplane.analysis.running._study import Study

USUAL_BUDGET = 32.0  # bits; by then the boundary of any usual label has long been level
_CLEAR_LEAD = 0.02  # of the best relevance; a smaller lead does not change the leader


def budget_of(study: Study) -> float:
    """It never depends on the schemes, so neither does any one scheme's score."""
    return study.settings.budget or USUAL_BUDGET


def ranked_bits(budget: float) -> list[str]:
    """The keys of `Rank.relevance_at` that suit a budget."""
    return [f"{budget / part:g}" for part in ((64, 8, 1) if budget >= 256 else (8, 4, 1))]


def ranking(paths: dict[str, Trajectory], shares: dict[str, Floats], budget: float) -> list[Rank]:
    order = sorted(paths, key=lambda name: (-(paths[name].attained or 0), name))
    columns = sorted({*ranked_bits(USUAL_BUDGET), *ranked_bits(budget)}, key=float)
    ranks = []
    for name, following in zip_longest(order, order[1:]):
        path, lead = paths[name], None
        if following is not None and path.ipar is not None:
            lead = tuple(interval(shares[name] - shares[following]).tolist())
        line = scored_line(path, from_origin=True)
        affordable = max(np.flatnonzero(path.complexity <= budget), default=0)
        ranks.append(
            Rank(
                scheme=name,
                relevance_at={bits: float(np.interp(float(bits), *line)) for bits in columns},
                accuracy=None if path.accuracy is None else float(path.accuracy[affordable]),
                r2=None if path.r2 is None else float(path.r2[affordable]),
                lead_interval=lead,
                tied_with_next=following is not None and (lead is None or lead[0] <= 0),
            )
        )
    return ranks


def leaders(paths: dict[str, Trajectory], budget: float) -> list[Leader]:
    """Who keeps most on the validation rows as the bits grow, from 1 to the budget."""
    grid, names, curves = np.geomspace(min(1, budget), budget, 200), list(paths), []
    for path in paths.values():
        x, y = np.asarray(path.validation_complexity), np.asarray(path.validation_relevance)
        corners = envelope_of(x, y)
        curves.append(np.interp(grid, *polyline(x[corners], y[corners], from_origin=True)))
    kept = np.array(curves)
    leader = kept[:, 0].argmax()
    found = [Leader(scheme=names[leader], from_bits=0.0)]
    for at, best in enumerate(kept.argmax(axis=0)):
        if kept[best, at] - kept[leader, at] > _CLEAR_LEAD * kept.max():
            behind = np.flatnonzero(kept[best, :at] <= kept[leader, :at])
            crossing = float(f"{grid[max(behind, default=0) + 1]:.2g}")
            if crossing <= found[-1].from_bits:
                crossing = found.pop().from_bits
            leader = best
            found.append(Leader(scheme=names[best], from_bits=crossing))
    return found
