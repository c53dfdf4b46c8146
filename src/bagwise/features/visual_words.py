"""Describes each photograph by how often each SIFT visual word occurs in it."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np
from PIL import Image
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bagwise.core.bags import Bags
from bagwise.core.base import BagEstimator
from bagwise.core.blocks import Block, block_kind
from bagwise.core.errors import InputError, install_advice
from bagwise.core.ordering import Seed, shuffled_rows
from bagwise.core.params import check_choice, check_number
from bagwise.core.progress import track
from bagwise.core.validation import as_bags
from bagwise.features.codebook import Codebook
from bagwise.features.pictures import as_picture

_GRID_SIDE, _KEYPOINT_SIDE = 128, 256  # photographs are resampled to this longest side
_STEP, _SIZES = 8, (2.7, 5.3)  # OpenCV's descriptor spans 6 times the size: 16 and 32 pixels
_MOST_KEYPOINTS = 500
_VOCABULARY_PHOTOS = 500


class VisualWords(TransformerMixin, BagEstimator, auto_wrap_output_keys=None):
    """Replace each view of photographs by histograms of SIFT words (Lowe 2004); other views pass through.

    A row holds the square roots of the words' shares, so it has length 1, or is zero for a photograph with no
    keypoint. Fitted on stacked rows, it learns one vocabulary for both domains. It needs OpenCV, which is
    the ``images`` extra.

    Parameters
    ----------
    n_words : int
        The size of the vocabulary, which k-means finds on up to 500 of the photographs.
    sampling : {"grid", "keypoints"}
        Describe a regular grid of patches at two scales, which suits scenes; or SIFT's own keypoints.

    Examples
    --------
    >>> import pytest
    >>> _ = pytest.importorskip("cv2")
    >>> photos = np.random.default_rng(0).integers(0, 256, (3, 40, 60, 3), dtype=np.uint8)
    >>> VisualWords(n_words=20).fit_transform(Bags.of_single_rows(photos)).X.shape
    (3, 20)
    """

    def __init__(self, n_words: int = 500, *, sampling: str = "grid", random_state: Seed = 0) -> None:
        self.n_words = n_words
        self.sampling = sampling
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn a vocabulary for each view of photographs."""
        self._learn(as_bags(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Bags:
        """Learn the vocabulary and count the words, describing each photograph once."""
        bags = as_bags(X)
        return self._counted(bags, self._learn(bags))

    def transform(self, X: Any) -> Bags:
        """The same bags, with a histogram in place of each photograph."""
        check_is_fitted(self)
        return self._counted(as_bags(X), {})

    def _learn(self, bags: Bags) -> dict[str, dict[int, np.ndarray]]:
        """Fit the codebooks, and return the descriptors that this took, by view and row."""
        check_number("n_words", self.n_words, whole=True)
        check_choice("sampling", self.sampling, "grid", "keypoints")
        self.codebooks_: dict[str, Codebook] = {}
        described = {}
        for view in _photo_views(bags):
            photos = bags.blocks[view]
            chosen = track(
                shuffled_rows(photos, self.random_state)[:_VOCABULARY_PHOTOS], "Finding visual words"
            )
            described[view] = {row: _descriptors(photos[row], self.sampling) for row in chosen}
            descriptors = np.concatenate(list(described[view].values()))
            if not len(descriptors):
                raise InputError("SIFT finds no keypoint in these photographs; use sampling='grid'.")
            codebook = Codebook(self.n_words, assignment="hard", whiten=False, random_state=self.random_state)
            self.codebooks_[view] = codebook.fit(_root_sift(descriptors))
        return described

    def _counted(self, bags: Bags, described: dict[str, dict[int, np.ndarray]]) -> Bags:
        views = _photo_views(bags)
        if len(views) != len(self.codebooks_):
            raise InputError(
                f"The model was fitted on {len(self.codebooks_)} views of photographs, not {len(views)}."
            )
        blocks, columns = dict(bags.blocks), dict(bags.columns)
        for view, fitted in zip(
            views, views if {*views} == {*self.codebooks_} else self.codebooks_, strict=True
        ):
            codebook = self.codebooks_[fitted]
            blocks[view] = self._histograms(bags.blocks[view], codebook, described.get(view, {}))
            columns[view] = tuple(codebook.get_feature_names_out())
        return replace(bags, blocks=blocks, columns=columns)

    def _histograms(self, photos: Block, codebook: Codebook, described: dict[int, np.ndarray]) -> np.ndarray:
        shares = np.zeros((len(photos), len(codebook.words_)), dtype=np.float32)
        for row in track(range(len(photos)), "Counting visual words"):
            descriptors = described[row] if row in described else _descriptors(photos[row], self.sampling)
            if len(descriptors):
                shares[row] = codebook.transform([_root_sift(descriptors)]).toarray() / len(descriptors)
        return np.sqrt(shares)


def _photo_views(bags: Bags) -> list[str]:
    views = [view for view, block in bags.blocks.items() if block_kind(block) in ("image", "tensor")]
    if not views:
        raise InputError("VisualWords needs photographs, and these bags hold none.")
    return views


def _descriptors(photo: np.ndarray, sampling: str) -> np.ndarray:
    """One row of 128 bytes per patch or keypoint."""
    cv2 = _opencv()
    picture = as_picture(photo).convert("L")
    zoom = (_GRID_SIDE if sampling == "grid" else _KEYPOINT_SIDE) / max(picture.size)
    width, height = (max(2 * _STEP, round(zoom * side)) for side in picture.size)
    grey = np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3))
    sift = cv2.SIFT_create(_MOST_KEYPOINTS)
    if sampling == "grid":
        descriptors = sift.compute(grey, _grid(width, height))[1]
    else:
        descriptors = sift.detectAndCompute(grey, None)[1]
    return np.empty((0, 128), np.uint8) if descriptors is None else descriptors.astype(np.uint8)


@cache
def _grid(width: int, height: int) -> list[Any]:
    return [
        _opencv().KeyPoint(x, y, size, angle=0)
        for scale, size in enumerate(_SIZES, start=1)
        for y in range(scale * _STEP, height, scale * _STEP)
        for x in range(scale * _STEP, width, scale * _STEP)
    ]


def _root_sift(descriptors: np.ndarray) -> np.ndarray:
    """Descriptors under which Euclidean distance is Hellinger's (Arandjelović & Zisserman 2012)."""
    return np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True, dtype=np.float32), 1))


def _opencv() -> Any:
    try:
        import cv2
    except ImportError as error:
        raise InputError(f"SIFT visual words need OpenCV; {install_advice('images')}.") from error
    return cv2
