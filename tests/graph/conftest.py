import pytest

from facefold.graph import _runtime


@pytest.fixture
def on_threads(monkeypatch):
    """Calls `work` with one, two and five threads, and returns the three results."""

    def run(work):
        results = []
        for count in (1, 2, 5):
            monkeypatch.setattr(_runtime, "thread_count", lambda count=count: count)
            results.append(work())
        return results

    return run
