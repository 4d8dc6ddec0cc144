"""How often the eigenfaces verdict is right on the ORL faces, for several numbers of known people.

Five photos of each known person are learnt. Their other five must be named, all photos of ten
other people must be unknown, and crops of scikit-image's sample pictures must be no faces.
"""

import numpy as np
import skimage.data
from PIL import Image

from benchmarks.timing import DATA, print_markdown
from facefold.eigenfaces import fit_recognizer, grey
from facefold.portraits import read_portraits

PICTURES = ("brick", "chelsea", "clock", "coffee", "coins", "grass", "moon", "page", "rocket")


def non_faces(height: int, width: int, each: int = 20) -> np.ndarray:
    random, crops = np.random.default_rng(0), []
    for name in PICTURES:
        picture = Image.fromarray(grey(getattr(skimage.data, name)()))
        for share, x, y in random.uniform((0.2, 0, 0), 1, (each, 3)):
            size = share * min(picture.height, picture.width) * np.array([width / height, 1])
            corner = (picture.size - size) * (x, y)
            crops.append(picture.resize((width, height), box=(*corner, *(corner + size))))
    return np.array(crops)


def rates(faces: np.ndarray, known: int, others: np.ndarray) -> list[float]:
    """`faces` is (people, 10, height, width); the first `known` are learnt, the last ten not."""
    names = np.repeat(range(known), 5).tolist()
    judge = fit_recognizer(np.concatenate(faces[:known, :5]), names).judge
    named = [found.person for found in judge(np.concatenate(faces[:known, 5:]))]
    return [
        np.equal(named, names).mean(),
        np.mean([found.verdict == "unknown" for found in judge(np.concatenate(faces[-10:]))]),
        np.mean([found.verdict == "not a face" for found in judge(others)]),
    ]


def main() -> None:
    faces = read_portraits(DATA / "orl").images.reshape(40, 10, 112, 92)
    others, random = non_faces(112, 92), np.random.default_rng(100)

    def row(known: int) -> list[object]:
        draws = (random.permutation(random.permutation(faces), axis=1) for _ in range(10))
        table = np.array([rates(drawn, known, others) for drawn in draws]).T
        return [known, *(f"{x.mean():.0%} ({x.min():.0%} to {x.max():.0%})" for x in table)]

    print("In ORL's own order, 30 known:", np.round(rates(faces, 30, others), 3))
    print_markdown(("Known people", "Named", "Unknown", "Not a face"), map(row, (30, 20, 10, 5, 2)))


if __name__ == "__main__":
    main()
