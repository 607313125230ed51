from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from ibplane.classifiers import DictionaryClassifier, DictionaryVectorizer
from ibplane.reproduction._genco_experiment import lookup_ceiling
from ibplane.reproduction._lzw_experiments import cochran_p
from ibplane.reproduction._masking import masked
from ibplane.reproduction._records import Score
from ibplane.reproduction._setup import Setup


def test_a_standard_split_is_kept_and_its_dev_rows_are_left_out(demo):
    split = Setup(replace(demo, split=["train"] * 70 + ["dev"] * 20 + ["test"] * 30), seed=0).split(0.2)
    assert (list(split.train), list(split.test)) == (demo.texts[:70], demo.texts[90:])


def test_any_other_split_is_stratified_and_shares_no_row(demo):
    split = Setup(demo, seed=0).split(0.3)
    assert sorted([*split.train, *split.test]) == sorted(demo.texts)
    for label in set(demo.labels):
        assert abs((split.test_labels == label).sum() - 0.3 * demo.labels.count(label)) < 2


def test_rows_are_dealt_as_in_the_papers_but_groups_stay_together(demo):
    twice = replace(demo, texts=demo.texts * 2, labels=demo.labels * 2)
    split = Setup(twice, seed=0).split(0.2)
    assert split.summary().repeated > 20
    assert list(split.without_repeats().test) == [text for text in split.test if text not in split.train]
    assert Setup(replace(twice, groups=twice.texts), seed=0).split(0.2).summary().repeated == 0


@pytest.mark.parametrize("level", ["word", "char"])
def test_sizes_run_to_the_whole_dictionary_and_each_is_the_papers_classifier(measured, demo, level):
    split, candidates = Setup(demo, seed=0).split(0.2), measured.accuracy.candidates[level]
    everything = DictionaryVectorizer(10**9, level=level, selection="dpm", keep_unique=True).fit(
        split.train, split.train_labels
    )
    assert candidates[-1].atoms == len(everything.atoms_) == measured.atoms.scanned[level]
    for one in candidates[0], candidates[-2]:
        assert one.test == split.score(
            DictionaryClassifier.paper(one.atoms, level=level, decoder=one.decoder, keep_unique=True)
        )
    model, best = measured.accuracy.models[level], max(candidates, key=lambda one: one.validation.correct)
    assert (model.atoms, model.decoder, model.score) == (best.atoms, best.decoder, best.test)


def test_the_papers_plane_runs_to_the_whole_dictionary_and_the_held_out_one_has_two_more_schemes(
    measured, demo
):
    paper, held_out = measured.planes.planes.values()
    everything = DictionaryVectorizer(10**9, level="char", selection="dpm", keep_unique=True).fit(
        demo.texts, demo.labels
    )
    assert paper.schemes["lzw-dpm"].sizes[-1] == len(everything.atoms_)
    assert list(held_out.schemes) == ["lzw-dpm", "lzw-greedy", "lzw-posterior"]


def test_profanity_and_its_telling_parts_are_masked_and_other_words_are_not():
    assert [*map(masked, ["Fucking", " fuc", "uck", "bullshit", "my ass"])] == [
        "F*cking",
        " f*c",
        "*ck",
        "bullsh*t",
        "my *ss",
    ]
    harmless = ["luck", "class", "assist", "Scunthorpe", "fu", "hit", "Fuchs"]
    assert [*map(masked, harmless)] == harmless


def test_the_ceiling_gives_each_bag_its_commonest_label():
    bags = sparse.csr_matrix([[1, 0], [1, 0], [1, 0], [0, 0], [0, 0], [1, 1]])
    assert lookup_ceiling(bags, "aababb") == Score(2 + 1 + 1, 6)


def test_genco_stays_under_its_ceiling_and_agrees_with_its_confusion_matrix(measured):
    genco = measured.genco
    assert genco.score == Score(np.trace(genco.confusion), np.sum(genco.confusion))
    assert genco.score.correct <= genco.ceiling.correct


@given(arrays(bool, st.tuples(st.integers(3, 6), st.integers(2, 12))))
def test_cochrans_q_follows_its_formula(hits):
    k, by_model, by_document = len(hits), hits.sum(axis=1), hits.sum(axis=0)
    disagreement = (by_document * (k - by_document)).sum()
    q = k * k * (k - 1) * by_model.var() / disagreement if disagreement else 0
    assert cochran_p(hits) == pytest.approx(stats.chi2.sf(q, k - 1))


@pytest.mark.parametrize("coding", ["mdlm", "presence"])
def test_an_arm_of_the_ablation_is_the_papers_pipeline_with_that_coding(measured, demo, coding):
    arm = measured.ablation.series("char", coding)[0]
    model = DictionaryClassifier.paper(arm.size, coding=coding, decoder="svm", keep_unique=True)
    assert arm.score == Setup(demo, seed=0).split(0.2).score(model)


def test_the_trajectory_on_the_joint_grows_to_its_entropy_and_information(measured):
    counts, (complexity, relevance) = np.array(measured.joint.counts), measured.joint.trajectory
    assert len(complexity) == 4
    assert (np.diff(complexity) > 0).all()
    assert complexity[-1] == pytest.approx(stats.entropy(counts.sum(axis=1), base=2), abs=1e-6)
    assert relevance[-1] == pytest.approx(
        mutual_info_score(None, None, contingency=counts) / np.log(2), abs=1e-6
    )
