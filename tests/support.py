"""What tests of several layers share."""

import hashlib
import subprocess
import sys
from functools import cache

from PIL import ExifTags, Image

from facefold import Library
from facefold.photos import read_bytes
from facefold.photos.sidecars import xmp_sidecars
from facefold.photos.xmp import NAMESPACES
from facefold.scan.examine import examine

FACEFOLD = (sys.executable, "-m", "facefold")


def run(*words, **options):
    return subprocess.run([*FACEFOLD, *map(str, words)], capture_output=True, text=True, **options)


def hashes(folder):
    """Every file below a folder, by its relative path."""
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
    }


def ids(faces):
    return {face.id for face in faces}


def exif_of(**tags):
    """EXIF with these tags, by their names, each in the directory where it belongs."""
    exif = Image.Exif()
    for name, value in tags.items():
        tag = ExifTags.Base[name]
        (exif.get_ifd(ExifTags.IFD.Exif) if tag > ExifTags.IFD.Exif else exif)[tag] = value
    return exif.tobytes()


def mwg_packet(areas, size):
    """Another program's XMP. Each name has its centre and size, as fractions."""
    regions = "".join(
        f"""<rdf:li rdf:parseType="Resource"><mwg-rs:Name>{name}</mwg-rs:Name>
        <mwg-rs:Type>Face</mwg-rs:Type>
        <mwg-rs:Area stArea:x="{x}" stArea:y="{y}" stArea:w="{w}" stArea:h="{h}"/></rdf:li>"""
        for name, (x, y, w, h) in areas.items()
    )
    prefixes = ("rdf", "mwg-rs", "stArea", "stDim")
    return f"""<rdf:RDF {" ".join(f'xmlns:{each}="{NAMESPACES[each]}"' for each in prefixes)}>
        <rdf:Description rdf:about=""><mwg-rs:Regions rdf:parseType="Resource">
        <mwg-rs:AppliedToDimensions stDim:w="{size[0]}" stDim:h="{size[1]}"/>
        <mwg-rs:RegionList><rdf:Bag>{regions}</rdf:Bag></mwg-rs:RegionList>
        </mwg-rs:Regions></rdf:Description></rdf:RDF>"""


@cache
def _networks(pack):
    return pack.load("cpu")


class _InProcess:
    depth = 1
    remembered = {}  # noqa: RUF012

    def __init__(self, pack, examined):
        self.pack, self.examined = pack, examined

    def submit(self, task):
        self.examined.append(task)
        tags = tuple(sidecar.read_bytes() for sidecar in (*xmp_sidecars(task.path), *task.sidecars))
        key = (self.pack.fingerprint, read_bytes(task.path), tags, *task[1:])
        # Names may also come from a list of contacts further up.
        if key not in self.remembered or task.path.with_name(".picasa.ini").exists():
            self.remembered[key] = examine(task, _networks(self.pack))
        return lambda: self.remembered[key]

    def close(self):
        pass


class QuickLibrary(Library):
    """Runs the real networks in this process, once for each content, for tests that scan often."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.examined = []

    def _pool(self, pack, workers, scheduler):
        return _InProcess(pack, self.examined)
