"""Eigenfaces of the ORL portraits (Olivetti Research Laboratory) that `make_sample.py` uses.

python examples/eigenfaces.py [eigenfaces.png]
"""

import sys

import numpy as np
from make_sample import orl_faces

from facefold.eigenfaces import fit_eigenfaces, grey
from facefold.photos import open_photo
from facefold.plots import plot_eigenfaces, save_figure

photos = np.array([[grey(open_photo(p).pixels()) for p in own] for own in orl_faces().values()])
known, queries = np.concatenate(photos[:, :5]), np.concatenate(photos[:, 5:])
people = np.repeat(np.arange(len(photos)), 5)

space = fit_eigenfaces(known, components=40)
nearest, _ = space.recognize(queries, known)
print(f"named {(people[nearest] == people).sum()} of {len(queries)} new photos")

upright, upside_down = space.unlikeness([queries[0], queries[0][::-1]]).total
print(f"unlikeness: {upright:.0f} upright, {upside_down:.0f} upside down")

figure = plot_eigenfaces(space, known[0])
save_figure(figure, sys.argv[1] if len(sys.argv) > 1 else "eigenfaces.png", dpi=85)
