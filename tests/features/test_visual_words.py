import sys

import numpy as np
import pytest

import bagwise
from bagwise import Bags, InputError
from bagwise.features.visual_words import VisualWords
from bagwise.transfer import AutoTransfer, stack_domains

pytest.importorskip("cv2")


def stripes(n_photos, contrast, seed):
    """Photographs of mixed sizes, with upright stripes in the top half (label 0) or level ones below (1)."""
    rng = np.random.default_rng(seed)
    Y, photos = np.tile([[1, 0], [0, 1], [1, 1]], (n_photos // 3, 1)), np.empty(n_photos, dtype=object)
    for number, (upright, level) in enumerate(Y):
        y, x = np.indices((rng.integers(40, 50), 128))
        grey = (
            128
            + contrast * np.where(y < 22, upright * np.sin(x), level * np.sin(y))
            + rng.normal(0, 5, x.shape)
        )
        photos[number] = np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)
    return photos, Y


def test_one_vocabulary_serves_both_domains(tmp_path):
    (source, Y), (target, Y_target) = stripes(18, 90, 0), stripes(12, 30, 1)
    model = AutoTransfer().fit(*stack_domains(source, Y, target))
    bagwise.save(model, tmp_path / "model.bagwise")
    assert (bagwise.load(tmp_path / "model.bagwise").predict(target) == Y_target).mean() > 0.9


@pytest.mark.parametrize("sampling", ["grid", "keypoints"])
def test_rows_have_length_one_whenever_they_are_counted(sampling):
    photos, _ = stripes(6, 90, 0)
    words = VisualWords(10, sampling=sampling)
    X = words.fit_transform(photos).X
    np.testing.assert_allclose(np.linalg.norm(X, axis=1), 1, atol=1e-6)
    np.testing.assert_array_equal(words.transform(photos[::-1]).X, X[::-1])


def test_blank_and_tiny_photographs():
    blank = Bags.of_single_rows(np.zeros((2, 1, 3, 3), dtype=np.uint8))
    assert np.isfinite(VisualWords().fit_transform(blank).X).all()
    assert not VisualWords(5, sampling="keypoints").fit(stripes(3, 90, 0)[0]).transform(blank).X.any()
    with pytest.raises(InputError, match="no keypoint"):
        VisualWords(sampling="keypoints").fit(blank)


def test_what_is_missing_is_named(monkeypatch):
    with pytest.raises(InputError, match="needs photographs"):
        VisualWords().fit(np.eye(3))
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(InputError, match=r"\.\[images\]"):
        VisualWords().fit(stripes(3, 90, 0)[0])
