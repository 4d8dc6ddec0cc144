import hashlib
import io
import os
import zipfile
from dataclasses import astuple, replace

from PIL import Image

from facefold.export import export_photos, export_selection
from facefold.files import EXPORT_MARKER
from facefold.records import Appearance


def picture(shade, form="JPEG", size=(64, 48), **options):
    file = io.BytesIO()
    Image.new("RGB", size, (shade, 90, 160)).save(file, form, **options)
    return file.getvalue()


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _checked(report):
    photos, *parts = astuple(report)[:9]
    assert sum(parts) == photos
    assert bool(report.failure) >= bool(report.not_exported or report.skipped)
    return report


class Shelf:
    """Originals, and a library's view of them. Any bytes will do, unless they are converted."""

    def __init__(self, root):
        self.photos, self.out = root / "photos", root / "out"
        self.known = {}
        self.names = {}

    def add(self, name, *people, content=None, once=False):
        path = self.photos / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content or os.fsencode(f"the photo {name}"))
        os.utime(path, (1e9, 1e9))
        return self.scan(path, *people, once=once)

    def scan(self, path, *people, once=False):
        digest, status = hashlib.sha256(path.read_bytes()).hexdigest(), path.stat()
        self.known[path] = Appearance(
            digest, path, status.st_size, status.st_mtime_ns, True, people, once
        )
        return path

    def regroup(self, path, *people):
        self.known[path] = replace(self.known[path], people=people)

    def appearances(self):
        return [
            replace(each, people=tuple((number, self.names.get(number)) for number in each.people))
            for each in self.known.values()
        ]

    def export(self, **options):
        return _checked(export_photos(self.appearances(), self.out, **options))

    def album(self, *paths, out=None, **options):
        chosen = {self.known[path].hash for path in paths or self.known}
        return _checked(export_selection(self.appearances(), chosen, out or self.out, **options))

    def hashes(self, *paths):
        return {self.known[path].hash for path in paths}

    def tree(self, folder=None):
        """Each file's bytes by its relative path, without the export's own records."""
        folder = folder or self.out
        return {
            path.relative_to(folder).as_posix(): path.read_bytes() if path.exists() else None
            for path in folder.rglob("*")
            if not path.is_dir() and not path.name.startswith(EXPORT_MARKER)
        }
