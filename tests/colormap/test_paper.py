import numpy as np
import pytest
from looks import graded, photo
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from skimage.color import rgb2lab

from retint.colormap.pairs import Pairs
from retint.colormap.paper import CLASSIFIERS, PaperOptions, find_classes, fit_paper

BEFORE, AFTER = (rgb2lab(each[::3, ::3]).reshape(-1, 3) for each in (photo(), graded(photo())))


def fitted(before, after, **options):
    return fit_paper(Pairs(before, after, np.ones(len(before))), PaperOptions(**options), registered=True)


def error(mapping, after=AFTER):
    return np.linalg.norm(mapping(BEFORE) - after, axis=1).mean()


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_each_corrected_object_has_its_references_mean_and_covariance(classifier):
    mapping = fitted(BEFORE, AFTER, classifier=classifier)
    labels = mapping.objects.labels(BEFORE)
    assert labels.max() >= 3
    for k in np.unique(labels):
        corrected, wanted = mapping(BEFORE[labels == k]), AFTER[labels == k]
        assert np.allclose(corrected.mean(0), wanted.mean(0), atol=1e-3)
        assert np.allclose(np.cov(corrected.T), np.cov(wanted.T), atol=0.05, rtol=1e-3)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_the_classifiers_follow_their_equations(classifier):
    rng = np.random.default_rng(0)
    blobs = [
        rng.normal(centre, spread, (n, 3)) for centre, spread, n in [((25, 30, 0), 1, 300), ((75, 0, -30), 3, 3000)]
    ]
    classes = find_classes(np.vstack(blobs[::-1]), PaperOptions(classifier))
    probes = rng.uniform((0, -40, -40), (100, 40, 40), (4000, 3))
    costs = []
    for blob in blobs:
        mean, covariance = blob.mean(0), np.cov(blob.T, bias=True) + 0.01 * np.eye(3)
        costs.append(
            {
                "euclid": cdist(probes, [mean])[:, 0],
                "mahalanobis": cdist(probes, [mean], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0],
                "bayes": -np.log(len(blob)) - multivariate_normal(mean, covariance).logpdf(probes),
            }[classifier]
        )
    assert np.array_equal(classes.labels(probes), np.argmin(costs, 0))


def test_small_classes_are_merged():
    lab = np.repeat([[25.0, 30, 0], [75, 0, 0], [50, -30, 30]], [60, 37, 3], 0)
    counts = [len(find_classes(lab, PaperOptions(min_area=area)).means) for area in (0, 0.02, 0.05, 0.5, 1)]
    assert counts == [3, 3, 2, 1, 1]


def test_axes_are_paired_rightly_when_their_order_changes():
    before = np.random.default_rng(0).normal((50, 0, 0), (3, 2.5, 1), (20000, 3))
    after = (before - (50, 0, 0)) * (0.6, 1.2, 2) + (55, 5, 5)
    assert np.abs(fitted(before, after)(before) - after).mean() < 0.1


def test_a_polynomial_follows_a_curve_better_than_a_matrix():
    assert error(fitted(BEFORE, AFTER, polynomial=True)) < 0.5 * error(fitted(BEFORE, AFTER))


def test_rejecting_far_pixels_shields_the_fit_from_specks():
    specked = AFTER.copy()
    specked[::100] = (90, 80, -80)
    assert error(fitted(BEFORE, specked, reject=3)) < 0.4 * error(fitted(BEFORE, specked))
