"""The paper protocol: fit and measure on the same documents, beside a twin with shuffled labels."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from ibplane._references import SPACE_ROWS, kde_space
from ibplane._samples import Samples
from ibplane._types import Floats, Ints, Longs
from ibplane.analysis._warnings import paper_warnings
from ibplane.analysis.results._ipar import defined, ipar, rise_above
from ibplane.analysis.results._result import Curve, Plane, Trajectory, curve_of
from ibplane.analysis.running._scheme_steps import Finished, Fit, Trace, described, scheme_tasks
from ibplane.analysis.running._study import Settings, Study
from ibplane.analysis.running._tasks import Rows, Step, Task
from ibplane.boundary import ib_boundary
from ibplane.estimators import as_codes, entropy_of, estimate_kde, ids_of, information_of, row_hashes
from ibplane.schemes import BuiltIn, Scheme

_KDE_PAIRS = 100_000_000  # past this the outer mean is over a sample, of at least _MIN_QUERIES
_MIN_QUERIES = 1000
_BLOCK_ROWS = 50_000
_EMBO_CLASSES = 64  # with more, embo can take minutes
_MONTE_CARLO_SAMPLES = 200_000


@dataclass(frozen=True, kw_only=True, eq=False)
class _Counted(Trace):
    ids: Ints  # of shape (n_sizes, n)
    relevance: Floats


def _samples(study: Study) -> Samples:
    """A task's own copy, so that what it remembers goes when the task ends."""
    return study.data.samples.take(np.arange(len(study.data)))


def _space(study: Study, samples: Samples) -> Rows:
    return Rows(kde_space(samples, study.settings.generator("embedding")))


def shuffled_labels(study: Study) -> Longs:
    """Labels in random order. Equal samples get one label, so that only the tie to the sample is lost."""
    shuffled, identities = (
        study.settings.generator("shuffle").permutation(study.data.labels),
        study.data.identities,
    )
    by_sample = shuffled[np.unique(identities, return_index=True)[1]][identities]
    return by_sample if len(np.unique(by_sample)) > 1 else shuffled


def _ids(fit: Fit, samples: Samples) -> Ints:
    """Each sample's code as a number, at each size. Many samples are coded in blocks, to spare memory."""
    if len(samples) <= _BLOCK_ROWS or not isinstance(fit.scheme, BuiltIn):
        return np.array([as_codes(fit.encode(samples, size).values).ids for size in fit.sizes], np.int32)
    hashes = np.empty((len(fit.sizes), len(samples)), np.uint64)
    for rows in np.array_split(np.arange(len(samples)), -(-len(samples) // _BLOCK_ROWS)):
        block = samples.take(rows)
        for own, size in zip(hashes, fit.sizes, strict=True):
            values = fit.encode(block, size).values
            own[rows] = row_hashes(values.tocsr() if sparse.issparse(values) else values)
    return np.array([ids_of(own).astype(np.int32) for own in hashes])


def _trace(real: bool, study: Study, scheme: Scheme, samples: Samples) -> _Counted:
    labels = study.data.labels if real else shuffled_labels(study)
    ids = _ids(fit := Fit(scheme, samples, labels, describe=real), samples)
    relevance = [information_of(one, labels, study.settings.correction) for one in ids]
    return _Counted(**fit.facts(), ids=ids, relevance=np.array(relevance))


def _counted_boundary(identities: Longs, labels: Longs) -> Curve:
    joint = sparse.coo_matrix((np.ones(len(labels)), (identities, labels)))
    return curve_of(ib_boundary(joint, solver="embo" if joint.shape[1] <= _EMBO_CLASSES else "native"))


def _scored(
    settings: Settings, scheme: Scheme, trace: _Counted, complexity: Floats, error: Floats, boundary: Curve
) -> Trajectory:
    points = complexity, trace.relevance
    estimate = ipar(boundary, points, samples=_MONTE_CARLO_SAMPLES, rng=settings.generator("monte carlo"))
    return Trajectory(
        **described(scheme, [trace]),
        complexity=points[0],
        relevance=points[1],
        complexity_error=error,
        ipar=defined(estimate),
        attained=defined(estimate.attained),
        ipar_error=defined(estimate.standard_error),
        ipar_exact=defined(ipar(boundary, points, "exact")),
        above_boundary=rise_above(boundary, *points),
    )


class PaperRun:
    """The tasks of the protocol on one study, and the plane that their outcomes make."""

    def __init__(self, study: Study) -> None:
        real_tasks, real = scheme_tasks(study, "paper", _samples, partial(_trace, True), _Counted)
        twin_tasks, twin = scheme_tasks(study, "shuffled", _samples, partial(_trace, False), _Counted)
        self.common = [Step(_space, study.key("space"))]
        self.tasks = [*real_tasks, *twin_tasks, Task(self.common, _samples)]
        self.steps = {name: [real[name], twin[name]] for name in real}
        self.finish = _finish


def _finish(common: list[Rows], traced: dict[str, list[_Counted]], study: Study, _: object) -> Finished:
    data, n, points = study.data, len(study.data), common[0].values
    kde = estimate_kde(
        points,
        [ids for pair in traced.values() for trace in pair for ids in trace.ids],
        bandwidth=study.settings.bandwidth,
        max_queries=max(_MIN_QUERIES, _KDE_PAIRS // n),
        rng=study.settings.generator("kde"),
        deterministic=not any(real.random for real, _ in traced.values()),
    )
    boundaries = [
        _counted_boundary(data.identities, labels) for labels in (data.labels, shuffled_labels(study))
    ]
    schemes, first = {}, 0
    for scheme in (scheme for scheme in study.schemes if scheme.name in traced):
        paths = []
        for trace, boundary in zip(traced[scheme.name], boundaries, strict=True):
            own = slice(first, first := first + len(trace.ids))
            paths.append(
                _scored(
                    study.settings, scheme, trace, kde.information[own], kde.standard_error[own], boundary
                )
            )
        schemes[scheme.name] = replace(paths[0], shuffled=paths[1])
    plane = Plane(
        documents=n,
        label_entropy=entropy_of(np.bincount(data.labels)),
        boundary=boundaries[0],
        shuffled_boundary=boundaries[1],
        schemes=schemes,
        method={
            "bandwidth": kde.bandwidth,
            "kde_documents": kde.queries,
            "embedding_documents": min(n, SPACE_ROWS),
            "embedding_components": points.shape[1],
            "monte_carlo_samples": _MONTE_CARLO_SAMPLES,
        },
    )
    return Finished(plane, [*kde.doubts, *paper_warnings(plane)])
