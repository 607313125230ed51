"""Small results built by hand, so that the tests of drawing run no analysis."""

from dataclasses import replace

import numpy as np

from ibplane.analysis import (
    Curve,
    Documents,
    LayerResult,
    Leader,
    Plane,
    Rank,
    Recommendation,
    Reference,
    Result,
    Trajectory,
    Whole,
)

AWKWARD = ["<script>window.hit=1</script>", "$x$", "a_b%", "_x", "=1+1"]


def curve(complexity, relevance, **fields):
    return Curve(
        complexity=np.array(complexity, float),
        relevance=np.array(relevance, float),
        solver="native",
        **fields,
    )


def path(complexity, relevance, ipar, **fields):
    return Trajectory(
        sizes=[2, 4, 8][: len(complexity)],
        size_unit="atoms",
        complexity=np.array(complexity, float),
        relevance=np.array(relevance, float),
        ipar=ipar,
        attained=None if ipar is None else 1 / (1 + ipar),
        above_boundary=0.0,
        **fields,
    )


def held_out_path(scale):
    """At scale 1, Region II is 0.2 + 2.1 + 4.4 + 9.6 = 16.3, of 0.8 + 24 = 24.8 under the boundary."""
    relevance, ipar = scale * np.array([0.2, 0.5, 0.6]), 24.8 / (16.3 * scale) - 1
    return path(
        [2, 8, 16],
        relevance,
        ipar,
        ipar_interval=(ipar - 0.1, ipar + 0.1),
        relevance_low=relevance - 0.02,
        relevance_high=relevance + 0.02,
        accuracy=np.array([0.6, 0.8, 0.85]),
        sufficient_size=8,
    )


def held_out_plane(paths, informative=True):
    """Ranked from the last scheme to the first; the best two are tied."""
    order = list(paths)[::-1]
    ranking = [
        Rank(
            scheme=name,
            relevance_at={"4": 0.3, "8": 0.5, "32": 0.6},
            accuracy=0.85,
            lead_interval=None if name == order[-1] or not informative else (0.01 if place else -0.01, 0.1),
            tied_with_next=place == 0 and len(order) > 1,
        )
        for place, name in enumerate(order)
    ]
    best = 0.8 * informative
    return Plane(
        documents=1024,
        label_entropy=1.0,
        boundary=curve([0, 2], [0, best]),
        schemes=paths,
        budget=32.0,
        method={"folds": 5},
        reference=Reference(
            source="built-in",
            relevance=best,
            relevance_interval=(best - 0.03, best + 0.03),
            accuracy=0.95,
            informative=informative,
        ),
        ranking=ranking,
    )


def paper_plane(paths):
    boundary = curve([0, 1], [0, 1])
    return Plane(
        documents=1024, label_entropy=1.0, boundary=boundary, shuffled_boundary=boundary, schemes=paths
    )


def paper_path():
    """From a = 1 to b = 9, Region II is 2.4 + 3.6 = 6 and Region I is 2."""
    twin = path([1, 6, 9], [0, 0.1, 1], 3.2, ipar_error=0.02, ipar_exact=3.21)
    return path([1, 5, 9], [0.4, 0.8, 1], 0.334, ipar_error=0.002, ipar_exact=1 / 3, shuffled=twin)


def result_of(planes, name="toy", labels=("ham", "spam"), dataset=(), **fields):
    schemes = list(next(iter(planes.values())).schemes)
    classes = dict.fromkeys(labels, 1024 // len(labels))
    return Result(
        dataset={
            "name": name,
            "rows": 1024,
            "classes": classes,
            "label_entropy": 1.0,
            "kind": "texts",
            **dict(dataset),
        },
        planes=planes,
        settings={"schemes": schemes, "protocol": "both", "seed": 7, "sizes": None},
        versions={"ibplane": "0.1.0"},
        **{"warnings": [], **fields},
    )


def make_result(schemes=("lzw-dpm",), protocols=("paper", "held-out"), **options):
    """Each scheme is better than the one before it."""
    scales = np.linspace(1, 0.3, len(schemes))[::-1].tolist()
    planes = {
        "paper": paper_plane({name: paper_path() for name in schemes}),
        "held-out": held_out_plane(dict(zip(schemes, map(held_out_path, scales), strict=True))),
    }
    return result_of({protocol: planes[protocol] for protocol in protocols}, **options)


def undefined_result():
    """One point on each plane, and no label information on the held-out one."""
    nothing = path([3], [-0.05], None, relevance_low=np.array([-0.08]), relevance_high=np.array([0.01]))
    planes = {
        "paper": paper_plane({"a": path([3], [0.2], None, shuffled=path([0], [0], None))}),
        "held-out": held_out_plane({"a": nothing}, informative=False),
    }
    return result_of(planes)


def decided_result(schemes=("bpe", "words-chi2", "lzw-greedy"), vectors=False, **options):
    """A comparison. The last scheme is recommended at 4 atoms, and the first reads no labels."""
    texts = ["" if vectors else text for text in ["fine", "=1+1", 'a,"b"\nc', AWKWARD[0]]]
    documents = Documents(
        row=np.array([1, 2, 5, 9]),
        label=["ham", "@spam", "ham", "-1"],
        prediction=["ham", "ham", "@spam", "ham"],
        information=np.array([0.5, -1.0, -4.25, -2.0]),
        text=texts,
    )
    result = make_result(
        schemes, options.pop("protocols", ["held-out"]), documents=documents, compared=True, **options
    )
    plane = result.planes["held-out"]
    paths = {
        name: replace(
            one,
            stored_bits=[8, 16, 64],
            encoder_bytes=[900 * 10**place, 2000 * 10**place, 4000 * 10**place],
            uses_labels=place > 0,
            readable=not vectors,
            takes="vectors" if vectors else "texts",
            built_in=True,
        )
        for place, (name, one) in enumerate(plane.schemes.items())
    }

    def choice(name, at):
        scores = {
            score: float(getattr(paths[name], score)[at])
            for score in ("complexity", "relevance", "accuracy", "stored_bits")
        }
        return Recommendation(scheme=name, size=paths[name].sizes[at], **scores)

    plane = replace(
        plane,
        schemes=paths,
        majority=0.5,
        whole=Whole(relevance=0.7, accuracy=0.9) if vectors else None,
        recommendations={"smallest": choice(schemes[-1], 1), "label-free": choice(schemes[0], 0)},
        leaders=[Leader(scheme=schemes[0], from_bits=0.0), Leader(scheme=schemes[-1], from_bits=2.5)],
    )
    return replace(result, planes={**result.planes, "held-out": plane})


def with_plane(result, protocol="held-out", **changes):
    return replace(result, planes={**result.planes, protocol: replace(result.planes[protocol], **changes)})


def with_path(result, name, **changes):
    paths = result.planes["held-out"].schemes
    return with_plane(result, schemes={**paths, name: replace(paths[name], **changes)})


def layer_result(estimator="binned", **fields):
    """Neither path is ordered by complexity."""
    return LayerResult(
        **{
            "estimator": estimator,
            "layers": ["wide", "$narrow$"],
            "steps": [0, 10, 1000],
            "complexity": np.array([[8, 9.5, 9], [3, 5, 2]]),
            "relevance": np.array([[0.6, 0.8, 0.95], [0.1, 0.5, 0.9]]),
            "samples": 1024,
            "label_entropy": 1.0,
            **fields,
        }
    )


def awkward_result():
    return decided_result(
        AWKWARD,
        protocols=["paper", "held-out"],
        name="$a$ <b>&",
        labels=[*AWKWARD, "垃圾"],
        atoms={AWKWARD[-1]: {label: [*AWKWARD, " to ", "a\nb", "\ud800"] for label in AWKWARD}},
        warnings=["<img src=x onerror='window.hit=1'>"],
        failures={"<i>mine</i>": "ValueError: {{ 7 * 7 }}"},
        command="ibplane compare '</pre><script>window.hit=1</script>'",
    )
