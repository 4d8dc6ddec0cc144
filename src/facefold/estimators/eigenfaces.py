"""Eigenfaces as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facefold.eigenfaces import fit_eigenfaces


class Eigenfaces(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Projects flattened grey images, or any rows of numbers, on their principal components.

    Parameters
    ----------
    n_components : how many to keep; a float below 1 is the share of the variance to keep.
    max_error : or else, keep the fewest that rebuild the samples to this error per value.
    standardize : divide each feature by its standard deviation first.
    whiten : scale each output to a variance of 1, as in `PCA`.

    Attributes
    ----------
    space_ : the `facefold.eigenfaces.FaceSpace`
    components_, mean_, n_components_, n_samples_, explained_variance_, explained_variance_ratio_,
        singular_values_ : as in scikit-learn's `PCA`
    right_vectors_ : the decomposition's other factor, with a row for each fitted sample
    deviations_ : the standard deviation along each component, with `n` as the divisor

    Memory is one float64 copy of `X`, and the square of its shorter side.

    >>> Eigenfaces(1).fit_transform([[0, 0], [3, 4], [6, 8]]).round(3)
    array([[-5.],
           [ 0.],
           [ 5.]])
    """

    def __init__(
        self,
        n_components: float | None = None,
        *,
        max_error: float | None = None,
        standardize: bool = False,
        whiten: bool = False,
    ) -> None:
        self.n_components = n_components
        self.max_error = max_error
        self.standardize = standardize
        self.whiten = whiten

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, ensure_min_samples=2)
        wanted: Any = self.n_components
        is_share = isinstance(wanted, float | np.floating)
        self.space_ = space = fit_eigenfaces(
            X,
            components=None if is_share else wanted,
            variance=wanted if is_share else None,
            error=self.max_error,
            standardize=self.standardize,
        )
        self.components_, self.mean_, self.deviations_ = (
            space.components,
            space.mean,
            space.deviations,
        )
        self.n_components_ = self._n_features_out = len(space.components)
        self.explained_variance_ratio_ = np.diff(space.variance_kept, prepend=0)[
            : self.n_components_
        ]
        self.explained_variance_, self.n_samples_ = space.explained_variance, len(X)
        self.singular_values_ = space.deviations * np.sqrt(len(X))
        self.right_vectors_ = space.right_vectors
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.space_.project(validate_data(self, X, reset=False), whiten=self.whiten)

    def inverse_transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.space_.reconstruct(X, whiten=self.whiten)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """How like the fitted samples each row is: 0 at best, minus its unlikeness otherwise."""
        check_is_fitted(self)
        return -self.space_.unlikeness(validate_data(self, X, reset=False)).total
