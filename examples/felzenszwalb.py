"""Felzenszwalb's method on an image and on words.

python examples/felzenszwalb.py [felzenszwalb.png]
"""

import sys

import numpy as np

from facefold.graph import felzenszwalb, segment_image, string_graph
from facefold.plots import plot_segments, save_figure

words = np.array(["cat", "hat", "bat", "house", "mouse", "louse", "tree", "free"])
labels = felzenszwalb(string_graph(words), scale=1)
for label in range(labels.max() + 1):
    print(*words[labels == label])

# A sky that fades, a sun and a noisy hill: no one threshold keeps each of them whole.
y, x = np.mgrid[:160, :240]
scene = np.dstack([60 + y, 120 + 0.7 * y, 230 + 0 * y])
scene[np.hypot(x - 180, y - 45) < 24] = (225, 80, 50)
hill = y > 110 - 18 * np.sin(x / 40)
scene[hill] = np.random.default_rng(0).normal((60, 130, 60), 14, (hill.sum(), 3))
image = scene.clip(0, 255).astype(np.uint8)

segments = segment_image(image, scale=400, sigma=0.5, min_size=400)
print(segments.max() + 1, "segments")
figure = plot_segments(image, segments)
save_figure(figure, sys.argv[1] if len(sys.argv) > 1 else "felzenszwalb.png", dpi=75)
