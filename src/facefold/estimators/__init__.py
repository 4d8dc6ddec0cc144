"""The methods as scikit-learn estimators."""

from facefold.estimators.clusterers import ChineseWhispers, Felzenszwalb
from facefold.estimators.eigenfaces import Eigenfaces

__all__ = ["ChineseWhispers", "Eigenfaces", "Felzenszwalb"]
