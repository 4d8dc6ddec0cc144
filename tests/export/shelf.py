import hashlib
import os
from dataclasses import replace

from facefold.export import export_photos
from facefold.files import EXPORT_MARKER
from facefold.records import Appearance


class Shelf:
    """Originals, and a library's view of them. Export never decodes, so any bytes will do."""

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
        report = export_photos(self.appearances(), self.out, **options)
        parts = report.exported + report.duplicates + report.without_people + report.not_exported
        assert parts == report.photos
        return report

    def tree(self, folder=None):
        """Each file's bytes by its relative path, without the export's own records."""
        folder = folder or self.out
        return {
            path.relative_to(folder).as_posix(): path.read_bytes() if path.exists() else None
            for path in folder.rglob("*")
            if not path.is_dir() and not path.name.startswith(EXPORT_MARKER)
        }
