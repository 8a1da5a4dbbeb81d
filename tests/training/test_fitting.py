import numpy as np
import pytest
from sklearn.svm import SVC

from linesvc.training.fitting import Setting, fit_svm, fit_weighted_svm


@pytest.mark.parametrize(("ours", "theirs"), [("rbf", "rbf"), ("polynomial", "poly")])
def test_fitting_in_batches_gives_the_svm_of_scikit_learn(ours, theirs):
    rng = np.random.default_rng(7)
    rows = rng.normal(size=(4000, 4)).astype(np.float32)
    defective = np.square(rows).sum(axis=1) + rng.normal(0, 0.3, 4000) > 5
    svm = fit_svm(rows, defective, Setting(ours, penalty=3, damping=None))
    centered = rows - rows.mean(axis=0)
    reference = SVC(C=3, kernel=theirs, gamma=svm.gamma, coef0=1).fit(centered, defective)
    expected = reference.decision_function(centered)
    assert np.median(np.abs(svm.margins(rows) - expected)) < 0.03 * expected.std()


def test_an_svm_can_take_what_resembles_nothing_for_a_defect():
    rows = np.random.default_rng(0).normal(size=(600, 2)).astype(np.float32)
    defective, strange = np.hypot(*(rows - 1).T) < 0.7, np.array([[-30, 40]], np.float32)
    usual, cautious = (
        fit_svm(rows, defective, Setting(strange_is_defect=each)) for each in (False, True)
    )
    assert usual.margins(strange) < 0 < 0.99 < cautious.margins(strange)
    assert np.mean((cautious.margins(rows) > 0) == defective) > 0.97


def test_a_weighted_svm_is_not_drowned_by_features_that_tell_nothing():
    rows = np.random.default_rng(0).standard_normal((3000, 40), np.float32)
    defective = np.hypot(rows[:, 0], rows[:, 1]) > 1.2
    rough = fit_svm(rows[:2000], defective[:2000], Setting())
    fine = fit_weighted_svm(rows[:2000], defective[:2000], Setting(), rough)
    plain, weighted = (np.mean((svm.margins(rows) > 0) != defective) for svm in (rough, fine))
    assert weighted < plain / 2
