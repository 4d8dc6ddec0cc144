"""Face tags in a photo's sidecars and in the photo itself. Only sidecars are ever written."""

import os
import stat
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from facefold.errors import PhotoError
from facefold.files import reason_for, replacing
from facefold.photos.formats import MAX_XMP_BYTES, RAW_SUFFIXES, is_video
from facefold.photos.other_libraries import bundle_around
from facefold.photos.overlap import pair_boxes
from facefold.photos.picture import Picture, open_photo
from facefold.photos.reading import read_bytes
from facefold.photos.sidecars import suffix_of, xmp_sidecars
from facefold.records import NOWHERE, Box, Region, Skipped, quiet

IN_A_BUNDLE = "in a library that another program manages, where nothing is ever written"

_SAME_SHAPE = 0.025


def read_regions(
    picture: Picture,
    path: Path,
    *,
    faces: Sequence[Box] = (),
    met: Container[str] = (),
    unreadable: Callable[[Skipped], None] = quiet,
) -> list[Region]:
    """The face regions of photo.jpg.xmp, photo.xmp and the photo. For one face, the first counts.

    Regions are checked against the `faces` that were found. Between the sidecars, a name that has
    been `met` yields to a new one. XMP that cannot be read, or is about another frame, does not
    cost the photo: `unreadable` is told, and the rest is used.
    """
    sources: list[tuple[Path, Callable[[], bytes]]] = [
        (sidecar, partial(_read, sidecar)) for sidecar in xmp_sidecars(path)
    ]
    # Most photos carry XMP, and few of those have regions, so most need no parser.
    sources += [(path, partial(each.rstrip, b"\0")) for each in picture.xmp if b"Region" in each]
    if not sources:
        return []
    from facefold.photos.regions import Frame, merged, regions_in

    frame = Frame(picture.width, picture.height, picture.orientation)
    regions: list[Region] = []
    for source, load in sources:
        try:
            found = regions_in(load(), frame, faces)
        except PhotoError as error:
            unreadable(Skipped(source, str(error)))
            continue
        news = [one for one in found if source != path and one.name and one.name not in met]
        changed = pair_boxes([one.box for one in regions], [one.box for one in news])
        kept = [one for i, one in enumerate(regions) if i not in changed or one.name not in met]
        regions = merged(kept, found)
    return regions


def write_regions(
    path: Path, regions: Sequence[Region], *, dry_run: bool = False, raw: Path | None = None
) -> bool:
    """Put the names in the photo's sidecar, and withdraw those of ours that are gone.

    A RAW file gets them in photo.xmp too, and so does `raw`, the photo's other half. A video gets
    only keywords. Returns whether a sidecar changed. Raises `PhotoError`, with it as it was.
    """
    if bundle_around(path.parent):
        raise PhotoError(IN_A_BUNDLE)
    picture = cache(lambda: None if is_video(path.name) else open_photo(path))
    changed = _write(*_sidecar_and_base(path), regions, picture, "", dry_run)
    if raw := raw or (path if suffix_of(path.name) in RAW_SUFFIXES else None):
        names = (raw.with_suffix(".xmp"), raw.with_suffix(".XMP"))
        there = next(filter(os.path.lexists, names), None)
        own = picture if raw == path else cache(partial(_other_half, raw, picture))
        if raw != path and any(region.name for region in regions):
            regions = carried_over(regions, picture(), own())
        changed |= _write(there or names[0], there, regions, own, raw.suffix[1:], dry_run)
    return changed


def carried_over(
    regions: Sequence[Region], source: Picture | None, target: Picture | None
) -> list[Region]:
    """For the same picture at another size. In another shape, nobody can be placed."""
    assert source and target
    zoom = target.width / source.width
    if abs(source.height * zoom / target.height - 1) > _SAME_SHAPE:
        zoom = 0
    return [Region(Box(*(round(side * zoom) for side in one.box)), one.name) for one in regions]


def _other_half(raw: Path, developed: Callable[[], Picture | None]) -> Picture | None:
    """A camera writes both halves alike, so the one will do where the other cannot be opened."""
    try:
        return open_photo(raw)
    except PhotoError:
        return developed()


def _write(
    sidecar: Path,
    base: Path | None,
    regions: Sequence[Region],
    opened: Callable[[], Picture | None],
    suffix: str,
    dry_run: bool,
) -> bool:
    from facefold.photos import own_metadata
    from facefold.photos.regions import Frame
    from facefold.photos.retagging import retagged

    with _about(base or sidecar):
        old = _read(base) if base else b""
    has_names = any(region.name for region in regions)
    if not has_names and (base != sidecar or b"facefold" not in old.replace(b"\0", b"")):
        return False
    own, frame = b"", Frame(1, 1, 1)
    if picture := opened():
        frame = Frame(picture.width, picture.height, picture.orientation)
        own = b"" if base and has_names else own_metadata.as_packet(picture, suffix)
    else:
        regions = [Region(NOWHERE, region.name) for region in regions]
    packet = old if base else own
    with _about(base or sidecar):
        new = retagged(packet, regions, frame)
        if new and not has_names and own_metadata.adds_nothing(new, own):
            new = b""
    if new is None and base == sidecar:
        return False
    try:
        _save(sidecar, packet if new is None else new, base, old, dry_run)
    except OSError as error:
        raise PhotoError(f"cannot write {sidecar.name}: {reason_for(error)}") from error
    return True


@contextmanager
def _about(sidecar: Path) -> Iterator[None]:
    """A reason is shown beside the photo's path, so it must say when it means the sidecar."""
    try:
        yield
    except PhotoError as error:
        raise PhotoError(f"{sidecar.name}: {error}") from error


def _sidecar_and_base(photo: Path) -> tuple[Path, Path | None]:
    """The sidecar to write, and the one to start from.

    Programs stop reading photo.xmp once there is a photo.jpg.xmp, so a new one starts as its copy.
    """
    usual = photo.with_name(photo.name + ".xmp")
    base = next(iter(xmp_sidecars(photo)), None)
    return base if base and base.name.lower() == usual.name.lower() else usual, base


def _read(sidecar: Path) -> bytes:
    return read_bytes(sidecar, limit=MAX_XMP_BYTES)


def _save(sidecar: Path, new: bytes, base: Path | None, old: bytes, dry_run: bool) -> None:
    status = base.stat() if base else None
    if sidecar.is_symlink():
        raise PhotoError(f"{sidecar.name} is a symbolic link, and is left as it is")
    if status and base == sidecar and not status.st_mode & 0o222:
        raise PhotoError(f"{sidecar.name} is read-only")
    if dry_run:
        return
    if not new:
        sidecar.unlink()
        return
    with replacing(sidecar) as temporary:
        temporary.write_bytes(new)
        if status:
            _keep_access(temporary, status)
        now = _read(sidecar) if os.path.lexists(sidecar) else None
        if now != (old if base == sidecar else None):
            raise PhotoError(f"another program changed {sidecar.name} meanwhile; write again")


def _keep_access(path: Path, status: os.stat_result) -> None:
    """As far as the file system and the user's rights allow."""
    with suppress(OSError):
        path.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
