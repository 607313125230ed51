"""Results that differ in their seed, built by hand."""

from dataclasses import replace

from tests.reporting.results import held_out_path, held_out_plane, result_of

SCALES = {"mine": [0.8, 0.9, 1.0], "words-chi2": [0.7, 0.7, 0.7], "hashing": [0.2, 0.3, 0.4]}  # by seed


def seeded_results(datasets=("sms-spam", "apple-twitter", "conference-papers")):
    """At scale 1, a scheme has the relevances 0.2, 0.5 and 0.6, and attains 16.3 of 24.8."""
    results = []
    for name in datasets:
        for seed in range(3):
            paths = {scheme: held_out_path(scales[seed]) for scheme, scales in SCALES.items()}
            result = result_of({"held-out": held_out_plane(paths)}, name=name)
            results.append(replace(result, settings={**result.settings, "seed": seed}))
    return results
