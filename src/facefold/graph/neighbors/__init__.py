"""The nearest-neighbour search behind `nearest`, for vectors of many dimensions.

Vectors are rounded to 8-bit codes (`points`), whose dot products a CPU computes several times as
fast as those of floats (`tiles`). A code's rounding error is known, so the triangle inequality
rules out nearly all pairs, and only the rest are measured (`compare`). Doing that for all pairs
is an exact search (`exact`); doing it within random cells is an approximate one (`cells`).
"""
