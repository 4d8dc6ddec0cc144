from datetime import date, datetime
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facefold.errors import InputError
from facefold.photos import open_photo
from facefold.photos.dates import PhotoDate, as_years, best, period
from facefold.photos.dates_in_names import in_file_name, in_folder_name
from tests.support import exif_of

SUMMER = "2019:07:04 10:11:12"


def date_of(form="JPEG", **tags):
    Image.new("RGB", (16, 16)).save(file := BytesIO(), form, exif=exif_of(**tags))
    return open_photo(file.getvalue()).date


@pytest.mark.parametrize(
    ("make", "model", "software"),
    [
        ("Canon", "Canon EOS 6D", "Adobe Photoshop Camera Raw 11.3.1 (Macintosh)"),
        ("Canon", "Canon PowerShot G9", ""),
        ("Apple", "iPhone 7", "12.1.4"),
        ("NIKON CORPORATION", "NIKON D700", "Capture NX 2"),
        ("Panasonic", "DMC-LS80", ""),
        ("OLYMPUS IMAGING CORP.", "SP500UZ", ""),
        ("FUJIFILM", "FinePix S5Pro", ""),
        ("SEIKO EPSON CORP.", "R-D1", ""),
        ("Hewlett-Packard", "HP Photosmart R707", ""),
        ("EASTMAN KODAK COMPANY", "KODAK EASYSHARE C875 ZOOM DIGITAL CAMERA", ""),
    ],
)
def test_a_camera_is_not_taken_for_a_scanner(make, model, software):
    found = date_of(Make=make, Model=model, Software=software, DateTimeOriginal=SUMMER)
    assert found == (datetime(2019, 7, 4, 10, 11, 12), "camera", "time")


@pytest.mark.parametrize(
    "tags",
    [
        {"Make": "Canon", "Model": "CanoScan LiDE 220"},
        {"Make": "Canon", "Model": "MG5300 series"},
        {"Make": "EPSON", "Model": "Perfection V600"},
        {"Make": "EPSON", "Model": "FF-680W"},
        {"Make": "HP", "Model": "HP Scanjet G4050"},
        {"Make": "Nikon", "Model": "LS-50 ED"},
        {"Make": "NORITSU KOKI", "Model": "EZ Controller"},
        {"Make": "FUJI PHOTO FILM CO., LTD.", "Model": "SP-3000"},
        {"Make": "GCMC", "Model": "RODFS50"},
        {"Make": "Google", "Model": "PhotoScan"},
        {"Make": "Apple", "Model": "iPhone 7", "Software": "Photomyne"},
        {"Software": "VueScan 9 x64"},
        {"Make": "Unheard of", "FileSource": b"\x01"},
        {"FileSource": b"\x02"},
    ],
)
def test_a_scanners_date_is_known_for_one(tags):
    assert date_of(DateTimeOriginal=SUMMER, **tags).source == "scanner"


@pytest.mark.parametrize(
    ("tags", "source"),
    [
        ({"DateTimeOriginal": SUMMER}, "stated"),
        ({"DateTimeOriginal": SUMMER, "Make": "  "}, "stated"),
        ({"DateTimeOriginal": "1965:01:01 00:00:00"}, "stated"),
        ({"DateTimeOriginal": SUMMER, "Make": "Canon", "FileSource": b"\x03"}, "camera"),
        ({"DateTimeDigitized": SUMMER, "DateTime": SUMMER}, "digitized"),
        ({"DateTime": SUMMER, "Make": "Canon"}, "modified"),
        ({"DateTimeOriginal": "0000:00:00 00:00:00", "DateTime": SUMMER}, "modified"),
        ({"DateTimeOriginal": "1969:12:31 19:00:00"}, "unset clock"),
        ({"DateTimeOriginal": "2000:01:01 00:00:00"}, "unset clock"),
        ({"DateTimeOriginal": "2000:01:09 03:10:00", "Make": "Canon"}, "unset clock"),
        ({"DateTimeOriginal": "2008:01:01 00:02:10", "Make": "Canon"}, "unset clock"),
        ({"DateTimeOriginal": "2300:05:05 10:00:00"}, "unset clock"),
    ],
)
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_the_source_of_a_date(tags, source, form):
    assert date_of(form, **tags).source == source


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (2023, "2023"),
        (" 2023-8 ", "2023-08"),
        ("2023/08/14", "2023-08-14"),
        (date(2023, 8, 14), "2023-08-14"),
        (datetime(2023, 8, 14, 23, 59), "2023-08-14"),
    ],
)
def test_a_period_has_one_spelling(typed, meant):
    assert period(typed) == meant


@pytest.mark.parametrize("typed", ["", "23", "04/05/2023", "2023-13", "2023-02-30", "0000", 2023.5])
def test_what_is_no_period_is_refused(typed):
    with pytest.raises(InputError, match="date"):
        period(typed)


def test_years_tell_each_day_from_the_next():
    assert as_years(["2020", "2020-07-02", None]) == pytest.approx(
        [2020, 2020.5, np.nan], abs=1e-4, nan_ok=True
    )
    days = np.arange("1850-01-01", "2099-01-01", dtype="datetime64[D]")
    assert (np.diff(as_years(days)) > 0).all()
    assert as_years([datetime(2023, 7, 31, 23, 59)]) < as_years(["2023-08"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG-20190704-WA0007.jpg", "2019-07-04"),
        ("PXL_20190704_101112345.PORTRAIT.jpg", "2019-07-04T10:11:12"),
        ("IMG20190704101112.jpg", "2019-07-04T10:11:12"),
        ("2019-07-04 10.11.12.jpg", "2019-07-04T10:11:12"),
        ("WhatsApp Image 2019-07-04 at 1.11.12 PM (2).jpeg", "2019-07-04T13:11:12"),
        ("signal-2019-07-04-101112.jpg", "2019-07-04T10:11:12"),
        ("20190704_0012.jpg", "2019-07-04"),
        ("4 July 2019.jpg", "2019-07-04"),
        ("24.12.1987.jpg", "1987-12-24"),
        ("04-07-2019.jpg", "2019"),
        ("1987-06 wedding.tif", "1987-06"),
        ("Christmas 1987.jpg", "1987"),
        ("IMG_1987.jpg", None),
        ("Picture 2001.jpg", None),
        ("Anna (2003).jpg", None),
        ("IMG_2019_01.jpg", None),
        ("wallpaper 1920x1080.jpg", None),
        ("20190231.jpg", None),
        ("a20190704b.jpg", None),
        ("20190704-1111-4000-8000-000000000000.jpeg", None),
        ("20190704_10156789012345678_1234567890_n.jpg", None),
    ],
)
def test_dates_in_file_names(name, expected):
    found = in_file_name(name)
    assert (found and found.period) == expected


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("2019/07/04", "2019-07-04"),
        ("2019/07 July/beach", "2019-07"),
        ("2019/03 Wedding", "2019"),
        ("2018/2019-07-04 Party", "2019-07-04"),
        ("Takeout/Google Photos/Photos from 2019", "2019"),
        ("2010-2015", None),
        ("Backup 2021/Pictures", None),
        ("2021/Scans", None),
        ("DCIM/100APPLE", None),
    ],
)
def test_dates_in_folder_names(folder, expected):
    found = in_folder_name(Path("photos", folder))
    assert (found and found.period) == expected


@pytest.mark.parametrize(
    ("offers", "chosen"),
    [
        ({"camera": "2019", "sidecar": "2001", "corrected": "1987"}, "corrected"),
        ({"camera": "2019", "sidecar": "2001"}, "sidecar"),
        ({"xmp": "2001", "camera": "2019"}, "camera"),
        ({"folder": "2003", "name": "2002", "takeout": "2001"}, "takeout"),
        ({"scanner": "2019-07-04", "folder": "1975"}, "folder"),
        ({"modified": "2019-07-04", "folder": "2019"}, "modified"),
        ({"scanner": "2019-07-04", "sidecar": "2019-07-04"}, "scanner"),
        ({"scanner": "2019-07-04", "sidecar": "2019-07-04", "folder": "1975"}, "folder"),
    ],
)
def test_the_best_source_wins_unless_it_repeats_a_worse_one(offers, chosen):
    assert best([PhotoDate.of(text, source) for source, text in offers.items()]).source == chosen
