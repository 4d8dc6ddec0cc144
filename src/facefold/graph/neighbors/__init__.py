"""The nearest-neighbour search. `nearest` checks its input (`vectors`) and chooses a way.

Few pairs go through matrix products (`blas`). For many, vectors are rounded to 8-bit `codes`, whose
`dot_products` a processor computes several times as fast as those of floats. A code's rounding
error is known, so the triangle inequality rules out nearly all pairs, and only the rest are
measured (`compare`). Doing that for `all_pairs` is an exact search; doing it within random `cells`
is an approximate one. Long `sparse_rows` have products of their own.
"""
