"""PageRank on a small website: for everyone, and for a visitor who keeps returning to one page.

python examples/pagerank.py [pagerank.png]
"""

import sys

import networkx

from facefold.graph import pagerank
from facefold.plots import plot_ranking, save_figure

site = networkx.DiGraph(
    {
        "home": ["news", "shop", "about"],
        "news": ["home", "story"],
        "story": ["news", "shop"],
        "shop": ["home", "basket"],
        "basket": ["shop", "receipt"],
        "about": ["home"],
        "old page": ["home"],
    }
)
pages = list(site)
scores = pagerank(site).scores
for_readers = pagerank(site, personalization={"story": 1}).scores
for page, score, personal in zip(pages, scores, for_readers, strict=True):
    print(f"{page:10}{score:.3f}  {personal:.3f}")

save_figure(
    plot_ranking(scores, pages), sys.argv[1] if len(sys.argv) > 1 else "pagerank.png", dpi=90
)
