from PIL import Image

from facefold.export import write_tags
from facefold.records import Box, Region


def test_the_report_accounts_for_every_photo(tmp_path):
    named, plain, damaged, gone = (tmp_path / f"{number}.jpg" for number in range(4))
    for path in (named, plain, damaged):
        Image.new("RGB", (64, 64)).save(path)
    (tmp_path / "2.jpg.xmp").write_text("<not xml")
    anna = [Region(Box(8, 8, 20, 20), "Anna")]
    items = [(named, anna), (plain, []), (damaged, anna), (gone, anna)]
    foretold = write_tags(items, dry_run=True)
    assert not (tmp_path / "0.jpg.xmp").exists()
    assert write_tags(items) == foretold
    assert (foretold.written, foretold.unchanged) == ((named,), 1)
    assert [each.path for each in foretold.skipped] == [damaged, gone]
    assert write_tags(items).unchanged == 2
