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


def test_an_unplugged_drive_and_an_apple_library_get_one_line_each(tmp_path):
    drive, bundle = tmp_path / "drive", tmp_path / "My.photoslibrary"
    drive.mkdir()
    (bundle / "originals").mkdir(parents=True)
    (bundle / "originals/a.jpg").touch()
    paths = [drive / "2019/a.jpg", drive / "2020/may/b.jpg", bundle / "originals/a.jpg"]
    report = write_tags([(path, [Region(Box(8, 8, 20, 20), "Anna")]) for path in paths])
    assert len(report.skipped) == 3
    assert [(each.path, each.reason[:16]) for each in report.problems()] == [
        (drive, "2 photos not the"),
        (bundle, "1 photo in a lib"),
    ]
