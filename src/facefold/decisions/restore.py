"""Bringing dumped decisions into a library, whether or not it has scanned their photos yet."""

from collections import Counter, defaultdict
from collections.abc import Container
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from facefold.catalog import decisions, forget, journal, people, photos
from facefold.catalog.database import Database
from facefold.catalog.journal import UndoStep
from facefold.catalog.photos import Origin, PhotoFacts, StoredPhoto
from facefold.decisions import changes, names
from facefold.decisions.dates import set_date
from facefold.errors import InputError
from facefold.photos.dates import period
from facefold.photos.overlap import pair_in_frames
from facefold.records import Box, FoundFace

MAX_DUMP_BYTES = 1 << 30

_Pixels = Annotated[int, Field(ge=-(2**31), lt=2**31)]


class _Face(BaseModel, frozen=True):
    photo: str = Field(pattern="^[0-9a-f]{64}$")
    size: tuple[_Pixels, _Pixels]
    box: tuple[_Pixels, _Pixels, _Pixels, _Pixels]
    origin: Origin = "detected"
    frame: float = Field(0, ge=0, allow_inf_nan=False)


class _Person(BaseModel):
    id: int
    name: str | None = None
    born: Annotated[str, AfterValidator(period)] | None = None
    hidden: bool = False
    cover: int | None = None
    faces: list[_Face]
    rejected: list[_Face] = []
    apart: list[int] = []


class _Date(BaseModel):
    photo: str = Field(pattern="^[0-9a-f]{64}$")
    size: tuple[_Pixels, _Pixels]
    date: Annotated[str, AfterValidator(period)]


class _Dump(BaseModel):
    format: Literal["facefold decisions"]
    version: Literal[1, 2]
    people: list[_Person]
    ignored: list[_Face] = []
    dates: list[_Date] = []


def restore(db: Database, path: Path) -> tuple[int, int]:
    """The faces that the file decides on, and those that it says were forgotten and are erased.

    Where the library differs, the file wins.
    """
    dump = _read(path)
    named = Counter(names.clean(one.name) for one in dump.people if one.name is not None)
    if twice := [name for name, times in named.items() if times > 1]:
        raise InputError(f"{path} has two people called {twice[0]}; join their lists of faces")
    listed = [face for one in dump.people for face in (*one.faces, *one.rejected)] + dump.ignored
    ids = _face_ids(db, listed)
    forgotten = decisions.states(db, (ids[face] for face in listed if face.origin == "forgotten"))
    if forgotten:
        journal.end_history(db)
        forget.erase_faces(db, [face.id for face in forgotten])
    step = UndoStep(db, "restore", "restore decisions from a file")

    def states(faces: list[_Face]) -> list[decisions.FaceState]:
        return decisions.states(db, (ids[face] for face in faces))

    for dated in dump.dates:
        set_date(step, _photo(db, dated.photo, dated.size).id, dated.date)
    persons: dict[int, int] = {}
    taken: set[int] = set()
    for one in dump.people:
        name = None if one.name is None else names.clean(one.name)
        same = _namesake(db, name, named) if name else _holder(db, states(one.faces))
        person = persons[one.id] = same if same and same not in taken else people.new_person(db)
        taken.add(person)
        has_cover = one.cover is not None and 0 <= one.cover < len(one.faces)
        cover = ids[one.faces[one.cover or 0]] if has_cover else None
        # Format 1 knew no birth dates, so its silence removes none.
        born = one.born if "born" in one.model_fields_set else decisions.identity(db, person).born
        identity = decisions.Identity(person, hidden=one.hidden, cover=cover, born=born)
        step.put("identities", *changes.named(identity, name))
        changes.pin(step, states(one.faces), person)
        rejected = states(one.rejected)
        for face in rejected:
            step.put("rejections", face.id, person)
        changes.release(step, [face for face in rejected if face.person == person])
        if born:
            changes.release_before(step, person, born)
    for one in dump.people:
        for other in {persons.get(other) for other in one.apart} - {persons[one.id]}:
            if other is not None:
                changes.keep_apart(step, persons[one.id], other)
    changes.pin(step, states(dump.ignored), None)
    return len(set(ids.values())), len(forgotten)


def _namesake(db: Database, name: str, in_file: Container[str]) -> int | None:
    """Sam is the library's sam, unless the file has a sam of its own."""
    alike = (one.person for one in names.in_any_case(db, name) if one.name not in in_file)
    return names.called_exactly(db, name) or next(alike, None)


def _holder(db: Database, faces: list[decisions.FaceState]) -> int | None:
    """The unnamed person who has most of these faces, and so keeps their id and folder."""
    for person, _ in Counter(face.person for face in faces).most_common(1):
        if person and decisions.identity(db, person).name is None:
            return person
    return None


def _read(path: Path) -> _Dump:
    if path.stat().st_size > MAX_DUMP_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_DUMP_BYTES:,} bytes")
    try:
        return _Dump.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(
            f"{path} is no dump of decisions that this release reads: {where}: {first['msg']}"
        ) from error


def _photo(db: Database, digest: str, size: tuple[int, int]) -> StoredPhoto:
    return photos.by_hash(db, digest) or photos.add_photo(db, PhotoFacts(digest, 0, *size), None)


def _face_ids(db: Database, faces: list[_Face]) -> dict[_Face, int]:
    """A face that the library lacks is added as a bare box, which a scan of its photo fills in."""
    by_photo: dict[str, list[_Face]] = defaultdict(list)
    for face in dict.fromkeys(faces):
        by_photo[face.photo].append(face)
    ids = {}
    for digest, wanted in by_photo.items():
        photo = _photo(db, digest, wanted[0].size)
        stored = photos.faces_in(db, photo.id)
        pairs = pair_in_frames(
            [(face.frame, Box(*face.box)) for face in wanted], [(f.frame, f.box) for f in stored]
        )
        for i, face in enumerate(wanted):
            if i in pairs:
                ids[face] = stored[pairs[i]].id
                continue
            bare = FoundFace.bare(Box(*face.box), face.frame)
            ids[face] = photos.add_face(db, photo, bare, face.origin)
            if face.origin == "forgotten":
                forget.erase_faces(db, [ids[face]])
    return ids
