import pytest

FIGURES = ["graph", "convergence", "grid", "distances", "map"]
SHOWN = {"convergence": "labels to", "distances": "cutoff"}
NAME = "Zoë $^{$ <b>"


@pytest.mark.parametrize("figure", FIGURES)
def test_each_figure_of_a_library(command, library, tmp_path, figure):
    library.name(library.people()[0].id, NAME)
    out = tmp_path / "figure.svg"
    assert command("plot", figure, "--library", library.folder, "-o", out)[:2] == (0, f"{out}\n")
    assert SHOWN.get(figure, "Zoë $^{$ &lt;b&gt;") in out.read_text(encoding="utf-8")


def test_the_grid_of_one_person(command, library, tmp_path):
    first, second = library.people()[:2]
    out = tmp_path / "figure.svg"
    assert command("plot", "grid", first.id, "--library", library.folder, "-o", out)[0] == 0
    drawn = out.read_text(encoding="utf-8")
    assert f"person {first.id}" in drawn
    assert f"person {second.id}" not in drawn


@pytest.mark.parametrize("figure", FIGURES)
def test_an_empty_library_says_what_to_run(command, tmp_path, figure):
    status, _, errors = command("plot", figure, "--library", tmp_path / "new")
    assert status == 1
    assert "run `facefold" in errors
