import pytest

from facefold.graph import _threads
from facefold.graph.neighbors import blas, nearest


@pytest.fixture
def on_threads(monkeypatch):
    """Calls `work` with one, two and five threads, and returns the three results."""

    def run(work):
        results = []
        for count in (1, 2, 5):
            monkeypatch.setattr(_threads, "thread_count", lambda count=count: count)
            results.append(work())
        return results

    return run


@pytest.fixture(scope="module", params=["blas", "codes"])
def either_search(request):
    """Runs a test as small inputs are searched, and again as large ones are."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "codes":
            patch.setattr(nearest, "_FEW_PAIRS", 0)
            patch.setattr(nearest, "_FEW_QUERIES", 0)
        else:
            patch.setattr(blas, "_ROWS", 32)
            patch.setattr(blas, "_COLUMNS", 128)
        yield
