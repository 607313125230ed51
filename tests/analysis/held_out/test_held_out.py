import numpy as np
import pytest
from scipy.special import softmax

from benchmarks.corpora import generate
from ibplane import analyze
from ibplane._references import checked_posteriors
from ibplane._samples import Target
from ibplane.analysis.held_out._bootstrap import Bootstrap
from ibplane.datasets import make_demo

SIZES = [4, 16, 64]


def held_out(texts, labels=None, schemes="words-chi2", **options):
    result = analyze(texts, labels, schemes, "held-out", **{"sizes": SIZES, **options})
    return result.planes["held-out"], " ".join(result.warnings + result.notes)


class Memoriser:
    """Gives the label of a text that it was fitted on, and nothing for any other."""

    name, sizes = "memoriser", (1,)

    def fit(self, texts, labels):
        self.known = dict(zip(texts, labels + 1, strict=True))

    def encode(self, texts, size):
        return [self.known.get(text, 0) for text in texts]


@pytest.mark.parametrize(
    ("prior", "spaces"),
    [([0.5, 0.5], True), ([0.25] * 4, True), ([0.9, 0.1], True), ([0.5, 0.5], False)],
    ids=["binary", "several", "unbalanced", "no spaces"],
)
def test_known_information_is_found_and_not_exceeded(prior, spaces):
    corpus = generate(4000, prior, words=8, spaces=spaces)
    plane, _ = held_out(corpus, schemes=["words-chi2", "lzw-presence"])
    assert plane.boundary.relevance[-1] == pytest.approx(corpus.true_information, abs=0.04)
    assert plane.boundary.relevance[-1] == pytest.approx(plane.reference.relevance, abs=1e-6)
    for path in plane.schemes.values():
        assert 0.5 * corpus.true_information < path.relevance.max() <= corpus.true_information + 0.02
        assert (path.relevance_low <= path.relevance).all()
        assert (path.relevance <= path.relevance_high).all()
        assert path.ipar_interval[0] < path.ipar < path.ipar_interval[1]
        assert path.attained == pytest.approx(1 / (1 + path.ipar))
        enough = path.relevance >= 0.95 * path.relevance.max()
        assert path.sufficient_size == np.array(path.sizes)[enough].min()


def test_a_hundred_classes():
    corpus = generate(2000, [0.01] * 100, words=3, loyalty=0.99)
    plane, _ = held_out(corpus, folds=2, sizes=[512])
    assert 0.5 * corpus.true_information < plane.boundary.relevance[-1] < corpus.true_information


@pytest.mark.parametrize("copies", [1, 3])
def test_shuffled_labels_hold_nothing(copies):
    corpus = make_demo(800)
    labels = np.random.default_rng(0).permutation(corpus.labels).tolist()
    plane, warnings = held_out(corpus.texts * copies, labels * copies, ["lzw-dpm", "lzw-greedy", Memoriser()])
    assert plane.boundary.relevance.max() < 0.02
    for path in plane.schemes.values():
        assert path.relevance.max() < 0.02
        assert path.ipar is path.ipar_interval is path.sufficient_size is None
    assert "No label information was found" in warnings
    assert ("are copies of" in warnings) == (copies > 1)


def test_memorising_gains_nothing_on_real_labels():
    plane, _ = held_out(make_demo(600), schemes=[Memoriser(), "words-chi2"])
    assert plane.schemes["memoriser"].relevance[0] < 0.005
    assert [rank.scheme for rank in plane.ranking] == ["words-chi2", "memoriser"]
    assert not plane.ranking[0].tied_with_next


def test_each_text_with_both_labels_is_half_right_and_holds_no_bits():
    texts = make_demo(100).texts
    plane, _ = held_out(texts * 2, ["a"] * 100 + ["b"] * 100)
    assert plane.schemes["words-chi2"].accuracy == pytest.approx(0.5)
    assert plane.schemes["words-chi2"].relevance == pytest.approx(0, abs=1e-6)


def test_the_result_is_the_same_alone_and_in_company():
    alone, _ = held_out(make_demo(300), schemes="lzw-presence")
    company, _ = held_out(make_demo(300), schemes=["lzw-greedy", "lzw-dpm", "hashing", "lzw-presence"])
    assert np.array_equal(alone.boundary.relevance, company.boundary.relevance)
    for name, value in vars(alone.schemes["lzw-presence"]).items():
        assert np.array_equal(value, getattr(company.schemes["lzw-presence"], name)), name


def spied(texts, labels, **options):
    """The set of texts that each fit of a scheme saw."""
    seen = []

    class Spy(Memoriser):
        def fit(self, texts, labels):
            seen.append(set(texts))
            super().fit(texts, labels)

    return seen, *held_out(texts, labels, Spy(), **options)


def test_a_given_split_is_used_and_its_overlap_reported():
    corpus = make_demo(200)
    split = ["train"] * 150 + ["test"] * 55
    seen, plane, warnings = spied(
        corpus.texts + corpus.texts[:5], corpus.labels + corpus.labels[:5], split=split
    )
    assert (plane.documents, plane.method["split"], len(seen)) == (55, "given", 1)
    assert seen[0] <= set(corpus.texts[5:150])
    assert "5 training rows share a sample with a test row" in warnings


def test_a_split_without_training_rows_is_not_ignored_in_silence():
    corpus = make_demo(100)
    plane, warnings = held_out(corpus.texts, corpus.labels, split=["dev", "test"] * 50, sizes=[4])
    assert (plane.documents, plane.method["split"]) == (100, "cross-fit")
    assert "The split has no training rows" in warnings


def test_the_users_reference_is_calibrated_and_read_by_class_name():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(2000, 3))
    picked = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    truth = np.log2(3 * softmax(logits, axis=1)[np.arange(2000), picked]).mean()
    texts, labels, overconfident = (
        generate(2000, words=3).texts,
        np.array([2, 9, 10])[picked],
        softmax(2 * logits, axis=1),
    )
    by_order, _ = held_out(texts, labels, reference=overconfident, sizes=[2])
    by_name, _ = held_out(
        texts, labels, reference=dict(zip([10, 9, 2], overconfident.T[::-1], strict=True)), sizes=[2]
    )
    assert by_order.reference == by_name.reference
    assert by_order.boundary.relevance[-1] == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize(
    ("classes", "names"),
    [("ab", "BA"), ("ab", ["b"]), ("ab", [0, 1]), ("12", [0, 1]), ("01", [1, 0]), ("Aa", "aA")],
)
def test_the_references_columns_are_found_in_any_case_or_by_position(classes, names):
    columns = [[0.25], [0.75]] if list(names) == [0, 1] else [[0.75], [0.25]]
    target = Target(np.array([*classes]), np.zeros(1, int))
    assert checked_posteriors(dict(zip(names, columns, strict=False)), target).tolist() == [[0.25, 0.75]]


def test_a_reference_in_the_wrong_order_is_suspected():
    corpus = generate(300, words=4)
    _, warnings = held_out(
        corpus, reference=[0.1 + 0.8 * label.endswith("0") for label in corpus.labels], sizes=[2]
    )
    assert "Check that the reference's rows are in the data's order" in warnings


def test_a_scheme_above_a_weak_reference_is_reported():
    corpus = generate(600, words=4)
    truth = np.array([label.endswith("1") for label in corpus.labels])
    noisy = truth ^ (np.random.default_rng(0).random(600) < 0.3)
    plane, warnings = held_out(corpus, reference=np.where(noisy, 0.7, 0.3))
    assert plane.schemes["words-chi2"].above_boundary > 0.3
    assert "too weak for words-chi2" in warnings
    both = f"{plane.reference.relevance:.3f} bits against {held_out(corpus)[0].reference.relevance:.3f}"
    assert f"weaker than the built-in one, at {both}" in warnings


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (np.ones((30, 2)) / 2, "shape"),
        (np.ones((30, 3)), "row 1 .* sum to 1"),
        ({"x": [1] * 30}, "no column for class"),
    ],
)
def test_a_bad_reference_is_named(reference, message):
    with pytest.raises(ValueError, match=message):
        held_out(make_demo(30), reference=reference)


@pytest.mark.parametrize("texts", [500, 9000])
def test_the_bootstrap_draws_equal_texts_together(texts):
    values = np.random.default_rng(0).normal(size=texts)
    means = Bootstrap(np.arange(4 * texts) % texts, np.random.default_rng(1)).means(np.tile(values, 4))
    assert means.std() == pytest.approx(values.std() / np.sqrt(texts), rel=0.1)


def test_a_scheme_within_the_noise_of_the_reference_raises_no_warning():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1500, 8))
    y = (X[:, 0] + X[:, 1] > 0) ^ (rng.random(1500) < 0.1)
    result = analyze(X, y, "posterior", "held-out", sizes=[8])
    plane = result.planes["held-out"]
    assert plane.reference.relevance < plane.schemes["posterior"].relevance[0]
    assert plane.schemes["posterior"].relevance[0] < plane.reference.relevance_interval[1]
    assert not any("too weak" in warning for warning in result.warnings)
