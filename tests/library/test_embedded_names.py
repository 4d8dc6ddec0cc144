import shutil

import pytest

from facefold.errors import InputError
from facefold.photos import open_photo, read_regions
from tests.support import QuickLibrary, hashes


def test_copies_carry_the_names_and_follow_a_rename(data, pack_folder, tmp_path):
    photos = shutil.copytree(data / "cases" / "picasa-ini", tmp_path / "photos")
    before, out = hashes(photos), tmp_path / "out"

    def inside(folder):
        copy = out / folder / "two.jpg"
        assert copy.read_bytes().endswith((photos / "two.jpg").read_bytes()[-9000:])
        return [region.name for region in read_regions(open_photo(copy), copy)]

    with QuickLibrary(tmp_path / "library", model=pack_folder) as library:
        library.scan(photos)
        library.export(out)
        assert inside("Ben") == []
        assert library.export(out, embed_names=True).written == 2
        assert inside("Ben") == ["Anna", "Ben"]
        assert not library.export(out, embed_names=True).changes
        library.name("Anna", "Zoë O'Neil")
        library.update()
        assert inside("Ben") == inside("Zoë O'Neil") == ["Zoë O'Neil", "Ben"]
        for refused in ({"mode": "hardlink"}, {"mode": "symlink"}, {"zip": True}):
            with pytest.raises(InputError, match=r"a link is the original|handed over"):
                library.export(tmp_path / "other", embed_names=True, **refused)
    assert hashes(photos) == before
