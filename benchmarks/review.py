"""The review page at 100,000 faces, a fifth of them one person's, against 1,000 faces.

    python -m benchmarks.review

Each request goes over loopback to a real server. The two libraries take turns, and each figure is
a median. Descriptors are synthetic and have no thumbnails; one face lies in a 12-megapixel JPEG.
"""

import argparse
import http.client
import json
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

from benchmarks.synthetic import MATCH_DISTANCE, synthetic_faces
from benchmarks.timing import print_markdown
from facefold import Library
from facefold.web import ReviewServer
from facefold.web.paging import FACES_A_PAGE

LARGEST_SHARE = 0.2
NAMED = 10
SELECTED = 10
SECONDS_A_ROW = 2


def build(folder: Path, count: int, named_early: bool) -> None:
    """A library as it is some way into a review: the people after the largest have names."""
    pool = synthetic_faces(2 * count)
    largest = int(LARGEST_SHARE * count)
    own, others = np.flatnonzero(pool.truth == 0), np.flatnonzero(pool.truth != 0)
    rows = np.sort(np.concatenate([own[:largest], others[: count - largest]]))
    folder.mkdir(parents=True)
    Image.radial_gradient("L").resize((4000, 3000)).convert("RGB").save(folder / "photo.jpg")
    photos = [folder / "photo.jpg", *pool.photo[rows[1:]].tolist()]
    with Library(folder / "library") as library:
        ids = library.add_descriptors(
            pool.descriptors[rows],
            match_distance=MATCH_DISTANCE,
            photos=photos,
            quality=pool.quality[rows],
        )
        theirs = np.array(ids)[pool.truth[rows] == 0].tolist()
        if named_early:
            library.assign("Named early", theirs[:3])
        library.group()
        # The page is measured here, not the grouping, so any pieces of the largest are joined.
        pieces = [person.id for person in library.people() if person.cover in theirs]
        if len(pieces) > 1:
            library.merge(*pieces)
        for person in by_size(library)[1 : 1 + NAMED]:
            library.name(person.id, f"Subject {person.id}")


def by_size(library: Library) -> list:
    return sorted(library.people(), key=lambda person: -person.faces)


def requests(library: Library) -> dict[str, tuple[str, dict | None]]:
    """By label: an address, and what to post to it."""
    largest, second, *rest = by_size(library)
    small = min(rest, key=lambda person: (abs(person.faces - 5), person.id))
    who, page = {"person": largest.id}, f"/people/{largest.id}"
    faces = [face.id for face in library.faces(largest.id, doubtful_first=True, limit=SELECTED)]
    some = {"faces": faces, **who}
    photo = library.photo(library.folder.parent / "photo.jpg").id
    questions = library.suggestions(None)
    first, single = questions[0], next((q for q in questions if q.other is None), questions[0])
    pair, lone = ({"face": q.face, "other_face": q.other_face} for q in (first, single))
    [late] = library.faces(largest.id, limit=1, offset=max(0, largest.faces - FACES_A_PAGE - 1))
    return {
        "People": ("/", None),
        "People, unnamed": ("/?show=unnamed", None),
        "Search": ("/?search=subject", None),
        "Name completion": ("/choices?search=sub", None),
        "Largest person": (page, None),
        "Largest person, doubtful first": (f"{page}?show=doubtful", None),
        "Largest person, last page": (f"{page}?page=2&after={late.id}", None),
        "Largest person, to confirm": (f"{page}?show=suggested", None),
        "Seen once": ("/faces", None),
        "Photo page": (f"/photos/{photo}", None),
        "Photo, 12 MP": (f"/photos/{photo}.jpg", None),
        "Same person?": ("/suggestions", None),
        "Export page": ("/export", None),
        "Name the largest": ("/do/name", {**who, "to": "Largest"}),
        "Hide the largest": ("/do/hide", {"people": [largest.id], "hidden": True}),
        "Confirm all": ("/do/confirm-all", who),
        "Merge in about 5 faces": ("/do/merge", {"people": [largest.id, small.id]}),
        f"Confirm {SELECTED} faces": ("/do/confirm", some),
        f"Reject {SELECTED} faces": ("/do/reject", some),
        f"Move {SELECTED} faces": ("/do/move", {**some, "to": second.id}),
        f"Split {SELECTED} faces": ("/do/split", some),
        f"Ignore {SELECTED} faces": ("/do/ignore", {**some, "ignored": True}),
        "Set the cover": ("/do/cover", {"faces": faces[:1]}),
        "Draw a face": ("/do/draw", {"photo": photo, "box": [900, 900, 400, 400], "to": second.id}),
        "Answer yes, about one face": ("/do/answer", {**lone, "same": True}),
        "Answer no": ("/do/answer", {**pair, "same": False}),
        "Answer yes to the first question": ("/do/answer", {**pair, "same": True}),
        "Merge the two largest": ("/do/name", {**who, "to": second.id}),
    }


class Browser:
    """One kept connection, and the headers that a browser would send."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self._connection = http.client.HTTPConnection(parts.netloc)
        self._connection.request("GET", f"/?{parts.query}")
        with self._connection.getresponse() as welcome:
            welcome.read()
        self._headers = {
            "Cookie": welcome.headers["Set-Cookie"].partition(";")[0],
            "Origin": f"http://{parts.netloc}",
            "Content-Type": "application/json",
        }

    def ask(self, address: str, values: dict | None) -> tuple[float, bytes]:
        """The seconds until the whole reply was there, and the reply."""
        method, body = ("POST", json.dumps(values).encode()) if values else ("GET", None)
        start = time.perf_counter()
        self._connection.request(method, address, body, self._headers)
        reply = self._connection.getresponse()
        content = reply.read()
        seconds = time.perf_counter() - start
        if reply.status != 200:
            raise RuntimeError(f"{address}: {reply.status} {content!r}")
        return seconds, content


@contextmanager
def served(library: Library) -> Iterator[Browser]:
    server = ReviewServer(library)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield Browser(server.address)
    finally:
        server.stop()
        thread.join()


def measure(libraries: list[Library], repeats: int) -> Iterator[tuple[object, ...]]:
    """Each action is undone, so that every repeat meets the same library."""
    plans = [requests(library) for library in libraries]
    with ExitStack() as stack:
        browsers = [stack.enter_context(served(library)) for library in libraries]
        for label in plans[0]:
            doing, undoing = defaultdict(list), defaultdict(list)
            began = time.perf_counter()
            for repeat in range(repeats):
                if repeat >= 3 and time.perf_counter() - began > SECONDS_A_ROW:
                    break
                for browser, plan in zip(browsers, plans, strict=True):
                    seconds, reply = browser.ask(*plan[label])
                    doing[browser].append(seconds)
                    if plan[label][1]:
                        seconds, _ = browser.ask("/do/undo", json.loads(reply)["undo"])
                        undoing[browser].append(seconds)
            small, large = medians(doing)
            undo_small, undo_large = medians(undoing) or (None, None)
            undo = f"{undo_large / undo_small:.2f}" if undoing else ""
            yield label, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}", undo


def medians(seconds: dict[Browser, list[float]]) -> list[float]:
    return [1000 * statistics.median(each) for each in seconds.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faces", type=int, nargs=2, default=[1_000, 100_000], metavar="N")
    parser.add_argument("--repeats", type=int, default=21)
    parser.add_argument(
        "--named-early", action="store_true", help="all the largest's faces wait to be confirmed"
    )
    parser.add_argument("--keep", type=Path, help="a folder in which to reuse the libraries")
    options = parser.parse_args()
    with ExitStack() as stack:
        root = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        libraries = []
        for count in options.faces:
            folder = root / f"{count}{'-named' * options.named_early}"
            if not folder.exists():
                build(folder, count, options.named_early)
            libraries.append(stack.enter_context(Library(folder / "library")))
            people = by_size(libraries[-1])
            sizes = " and ".join(f"{person.faces:,}" for person in people[:2])
            print(f"{count:,} faces: {len(people):,} people, the largest with {sizes}")
        times = [f"{count:,} faces, ms" for count in options.faces]
        header = ["", *times, "Ratio", "Ratio of its undo"]
        print_markdown(header, measure(libraries, options.repeats))


if __name__ == "__main__":
    main()
