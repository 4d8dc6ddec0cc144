"""The names that programs give to an edited photo, or to the original that they set aside."""

import re
from pathlib import Path

from facefold.photos.sidecars import stem_of

# Takeout's word is in the account's language.
EDITED = (
    "edited|effects|smile|mix|bearbeitet|bewerkt|modifié|modificato|editado|editat|ha editado"
    "|edytowane|redigerad|redigeret|redigert|muokattu|upraveno|измененный|編集済み|已修改"
)
_EDIT = re.compile(
    rf"[-_ ]+(?:{EDITED}|edit|crop|cropped)(?:-\d)?(?=(?:\(\d+\))?\Z)", re.IGNORECASE
)
_IPHONE = re.compile(r"(?<=\AIMG_)E(?=\d{4}\Z)")
_SET_ASIDE = (".picasaoriginals", "Originals")


def original_of(path: Path) -> Path | None:
    """The folder and stem of the photo that this one's name says it is a version of."""
    stem = stem_of(path.name)
    if path.parent.name in _SET_ASIDE:
        return path.parent.parent / stem
    plain = _IPHONE.sub("", _EDIT.sub("", stem))
    return path.with_name(plain) if plain and plain != stem else None


def is_edit_of(one: Path, other: Path) -> bool:
    """Whichever of them is the original."""
    return any(
        original_of(a) == b.parent / stem_of(b.name) for a, b in ((one, other), (other, one))
    )


def shares_stem(one: Path, other: Path) -> bool:
    """As IMG_1.jpg and "IMG_1 for print.jpg" do, and IMG_1.jpg and IMG_12.jpg do not."""
    short, long = sorted((stem_of(one.name), stem_of(other.name)), key=len)
    return long.startswith(short) and not long[len(short) :][:1].isalnum()
