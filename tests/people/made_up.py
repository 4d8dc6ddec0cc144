"""Descriptors with known people behind them, spaced as a real pack's are."""

import numpy as np

MATCH_DISTANCE = 0.745


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


class Cast:
    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)

    def strangers(self, count):
        return unit(self.rng.standard_normal((count, 128)))

    def person(self):
        return self.strangers(1)[0]

    def like(self, face, distance):
        """Another look of someone, or a relative, at about this distance."""
        return unit((1 - distance) * face + np.sqrt(1 - (1 - distance) ** 2) * self.person())

    def photos(self, person, count, noise=0.75):
        return unit(person + noise * self.strangers(count))
