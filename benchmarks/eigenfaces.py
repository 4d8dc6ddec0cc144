"""Eigenfaces beside scikit-learn's PCA, on the ORL faces.

    python -m benchmarks.eigenfaces [--faces FOLDER] [--components 40]

"Subspace error" is the sine of the largest angle to the subspace that a full SVD gives.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA

from benchmarks.timing import DATA, print_markdown, timed
from facefold.estimators import Eigenfaces
from facefold.portraits import half_and_half, read_portraits


def rows(faces, components):
    exact = PCA(components, svd_solver="full").fit(faces.astype(np.float64)).components_
    estimators = {"facefold": Eigenfaces(components)} | {
        f"PCA, {solver}": PCA(components, svd_solver=solver, random_state=0)
        for solver in ("auto", "arpack", "full")
    }
    ours = None
    for name, estimator in estimators.items():
        seconds, fitted = timed(lambda estimator=estimator: estimator.fit(faces), 3)
        ours = ours or seconds
        error = np.sin(subspace_angles(exact.T, fitted.components_.T.astype(np.float64)).max())
        yield len(faces), str(faces.dtype), name, 1000 * seconds, seconds / ours, float(error)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faces", type=Path, default=DATA / "orl", help="a folder per person")
    parser.add_argument("--components", type=int, default=40)
    arguments = parser.parse_args()
    portraits = read_portraits(arguments.faces)
    faces = portraits.images.reshape(len(portraits.images), -1)
    inputs = (faces[::2].astype(np.float64), faces.astype(np.float64), faces.astype(np.float32))
    print_markdown(
        ("Photos", "Type", "Fitted by", "ms", "Times facefold's", "Subspace error"),
        (row for samples in inputs for row in rows(samples, arguments.components)),
    )
    if test := half_and_half(portraits, components=arguments.components):
        print(f"\nHalf learnt, half named: {test.correct} of {test.tested}, {test.accuracy:.1%}")


if __name__ == "__main__":
    main()
