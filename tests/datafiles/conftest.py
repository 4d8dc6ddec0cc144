import pytest

from facefold.datafiles import Hints, read_data


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(tmp_path, notes):
    """Saves text or bytes under a name, and reads that file."""

    def save_and_read(content, name="data.txt", **hints):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, Hints(**hints), notes.append)

    return save_and_read


@pytest.fixture
def edges(read):
    """The sorted (source, target, weight) of a file, which must hold a graph."""

    def listed(*args, **hints):
        network = read(*args, **hints)
        ends = (network.names[nodes].tolist() for nodes in network.edges.coords)
        return sorted(zip(*ends, network.edges.data.tolist(), strict=True))

    return listed
