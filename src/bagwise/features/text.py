"""Turns texts into term counts or TF-IDF."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bagwise.core.bags import Bags
from bagwise.core.base import BagEstimator
from bagwise.core.blocks import block_kind
from bagwise.core.errors import InputError
from bagwise.core.params import check_choice, check_number
from bagwise.core.segments import offsets_of, spread
from bagwise.core.validation import check_bags
from bagwise.features.terms import inverse_frequencies

if TYPE_CHECKING:
    import polars as pl

# Chinese and Japanese put no spaces between words, so there each character is a term.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_TERM = rf"{_UNSPACED}|[\w--{_UNSPACED}]{{2,}}"


def tokenize(texts: Sequence[str] | np.ndarray) -> tuple[pl.Series, np.ndarray]:
    """The lower-case words of all texts in turn, and the offsets at which each text's words start."""
    import polars as pl

    words = pl.Series(list(texts), dtype=pl.String).str.to_lowercase().str.extract_all(_TERM)
    return words.explode().drop_nulls(), offsets_of(words.list.len().to_numpy())


def count_terms(words: pl.Series, offsets: np.ndarray, terms: Sequence[str] | pl.Series) -> sparse.csr_array:
    """How often each of `terms` occurs in each run ``words[offsets[i]:offsets[i + 1]]``, in float32."""
    import polars as pl

    codes = words.cast(pl.Enum(terms), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    known = codes >= 0
    indptr = offsets_of(known)[offsets].astype(np.int32 if len(codes) < 2**31 else np.int64)
    shape = (len(offsets) - 1, len(terms))
    # Transposing is a counting sort, which orders the terms faster than sorting each row does.
    counts = sparse.csr_array((np.ones(indptr[-1], np.float32), codes[known], indptr), shape=shape).tocsc()
    counts.sum_duplicates()
    return counts.tocsr()


def weigh_terms(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """Turn `counts` into sublinear TF-IDF with rows of length 1, in place."""
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    counts.data /= spread(np.sqrt(counts.power(2).sum(axis=1)), counts.indptr)
    return counts


class TextEncoder(TransformerMixin, BagEstimator):
    """Turn each text view into a sparse float32 matrix of terms; other views pass through.

    Parameters
    ----------
    weighting : {"tfidf", "count"}
        "tfidf" is (1 + log count) times the smoothed inverse document frequency, in rows of length 1.
    min_texts : int
        A term must occur in this many texts, unless that would leave none.
    max_terms : int or None
        Keep only this many terms, those that occur in most texts.
    stop_words : bool
        Whether to drop common English words.

    Attributes
    ----------
    terms_, idf_ : dict
        For each text view, its sorted terms and their inverse document frequencies.

    Examples
    --------
    >>> bags = Bags.from_list([["Red fox", "red hen"], ["Fox, fox!"]])
    >>> encoder = TextEncoder(weighting="count")
    >>> encoder.fit_transform(bags).X.toarray().tolist(), encoder.get_feature_names_out().tolist()
    ([[1.0, 1.0], [0.0, 1.0], [2.0, 0.0]], ['fox', 'red'])
    """

    _block_kinds = ("numeric", "table", "text", "tensor")
    _allows_nan = True
    _takes_views = True

    def __init__(
        self,
        *,
        weighting: str = "tfidf",
        min_texts: int = 2,
        max_terms: int | None = None,
        stop_words: bool = False,
    ) -> None:
        self.weighting = weighting
        self.min_texts = min_texts
        self.max_terms = max_terms
        self.stop_words = stop_words

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the terms of each text view."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Bags:
        """Learn the terms and encode the texts, reading them once."""
        check_choice("weighting", self.weighting, "tfidf", "count")
        check_number("min_texts", self.min_texts, whole=True)
        check_number("max_terms", self.max_terms, whole=True, also=(None,))
        bags = check_bags(self, X, reset=True)
        self.terms_: dict[str, list[str]] = {}
        self.idf_: dict[str, np.ndarray] = {}
        texts = [view for view, block in bags.blocks.items() if block_kind(block) == "text"]
        return self._with_counts(bags, {view: self._learn(view, bags.blocks[view]) for view in texts})

    def transform(self, X: Any) -> Bags:
        """The same bags, with terms in place of texts."""
        bags = check_bags(self, X, reset=False)
        for view in self.terms_:
            if block_kind(bags.blocks[view]) != "text":
                raise InputError(f"View {view!r} held text in training, but now does not.")
        counts = {
            view: count_terms(*tokenize(bags.blocks[view]), terms) for view, terms in self.terms_.items()
        }
        return self._with_counts(bags, counts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The terms, view after view."""
        check_is_fitted(self)
        return np.array([term for terms in self.terms_.values() for term in terms], dtype=object)

    def _learn(self, view: str, texts: np.ndarray) -> sparse.csr_array:
        words, offsets = tokenize(texts)
        terms = words.unique().sort()
        if self.stop_words:
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            terms = terms.filter(~terms.is_in(list(ENGLISH_STOP_WORDS)))
        if terms.is_empty():
            raise InputError(f"The texts of view {view!r} hold no words.")
        counts = count_terms(words, offsets, terms)
        n_texts = np.bincount(counts.indices, minlength=len(terms))
        kept = np.flatnonzero(n_texts >= min(self.min_texts, int(n_texts.max())))
        kept = np.sort(kept[np.argsort(-n_texts[kept], kind="stable")[: self.max_terms]])
        self.terms_[view] = terms.gather(kept).to_list()
        counts = counts[:, kept]
        self.idf_[view] = inverse_frequencies(counts).astype(np.float32)
        return counts

    def _with_counts(self, bags: Bags, counts: dict[str, sparse.csr_array]) -> Bags:
        if self.weighting == "tfidf":
            counts = {view: weigh_terms(matrix, self.idf_[view]) for view, matrix in counts.items()}
        names = {view: tuple(terms) for view, terms in self.terms_.items()}
        return replace(bags, blocks=bags.blocks | counts, columns=bags.columns | names)
