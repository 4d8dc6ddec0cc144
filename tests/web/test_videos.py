import json
import shutil

from facefold.photos import open_photo
from tests.support import QuickLibrary
from tests.web.conftest import _served


def test_a_video_shows_the_frame_of_a_face_and_a_name_is_offered(data, pack_folder, tmp_path):
    (clips := tmp_path / "clips").mkdir()
    for name in ("night.mkv", "eat.mkv"):
        shutil.copy(data / "videos" / "signers" / name, clips)
        (clips / f"{name}.json").write_text(json.dumps({"people": [{"name": "<Dee>"}]}))
    with QuickLibrary(tmp_path / "library", model=pack_folder) as library:
        library.scan(clips)
        library.group()
        face = max(library.faces(photo=clips / "night.mkv"), key=lambda each: each.time)
        with _served(library) as visitor:
            visitor.enter()
            page = visitor.read(f"/photos/{face.photo}?face={face.id}")
            address = f"/photos/{face.photo}.jpg?frame={face.time}"
            assert (address in page, page.count("data-box="), page.count("Show at")) == (True, 1, 2)
            assert open_photo(visitor.get(address).content).width == 640
            assert visitor.get(f"/photos/{face.photo}.jpg?frame=99").status_code == 400
            assert "&lt;Dee&gt;?" in visitor.read("/")
            visitor.done("decline-name", person=face.person, name="<Dee>")
            assert "Dee" not in visitor.read(f"/people/{face.person}")
