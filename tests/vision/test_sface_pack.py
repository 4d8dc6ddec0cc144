"""The default pack, against a hub on the loopback interface."""

import dataclasses
import hashlib
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from huggingface_hub import constants, file_download

from facefold.errors import HubError, ModelError
from facefold.vision.geometry import warp
from facefold.vision.packs import available_packs, dlib, download, find_pack, sface

DETECTOR = "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx"
EMBEDDER = "/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx"


class Handler(BaseHTTPRequestHandler):
    """`server.fault` spoils the embedder's transfer, and `server.refusal` the question before."""

    def do_HEAD(self):
        server = self.server
        server.requests.append(self)
        refusal = server.refusal if self.path == EMBEDDER else None
        if refusal == "silent":
            server.finished.wait()
            return
        content = server.files[self.path]
        self.send_response(refusal or 200)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("X-Linked-Etag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Linked-Size", str(len(content)))
        self.send_header("X-Xet-Hash", "e" * 64)
        self.send_header("X-Xet-Refresh-Route", constants.ENDPOINT + "/xet")
        self.end_headers()

    def do_GET(self):
        server = self.server
        server.requests.append(self)
        if not self.path.startswith("/cdn"):  # The hub, too, sends large files from elsewhere.
            self.send_response(302)
            self.send_header("Location", "/cdn" + self.path)
            self.end_headers()
            return
        path = self.path.removeprefix("/cdn")
        content, fault = server.files[path], server.fault if path == EMBEDDER else None
        if fault == "stalls once":
            fault, server.fault = "stalls", None
        if fault not in ("silent", "hangs up"):
            self.send_response(fault if isinstance(fault, int) else 200)
            if fault != "endless":
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            sent = {"cut": content[:99], "stalls": content[:99], "other": content[::-1]}
            with suppress(ConnectionError):  # The client may stop listening.
                self.wfile.write(sent.get(fault, content))
                while fault == "endless":
                    self.wfile.write(bytes(2**20))
        if fault in ("silent", "stalls"):
            server.finished.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.files = [], {}
        server.fault = server.refusal = None
        server.finished = threading.Event()
        server.cache = tmp_path / "cache"

        def offer(detector, embedder):
            server.files = {DETECTOR: detector, EMBEDDER: embedder}
            for part, content in ("DETECTOR", detector), ("EMBEDDER", embedder):
                sha256 = hashlib.sha256(content).hexdigest()
                file = dataclasses.replace(getattr(sface, part), sha256=sha256)
                monkeypatch.setattr(sface, part, file)

        server.offer = offer
        offer(b"detector" * 99, b"embedder" * 99)
        # The library reads its environment variables into these when it is imported.
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
        monkeypatch.setenv("FACEFOLD_CACHE", str(server.cache))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def cached(server):
    return {path.name for path in server.cache.rglob("*") if path.is_file()} - {"lock"}


def test_downloaded_once_and_then_no_request_is_made(server):
    assert not available_packs()[0].ready
    said = []
    pack = find_pack(None, said.append)
    assert (pack.name, pack.match_distance) == ("sface", 0.637)
    assert pack.embedder_file.read_bytes() == server.files[EMBEDDER]
    assert [line.split()[0] for line in said] == ["Downloading"] * 2
    server.requests.clear()
    assert find_pack("sface", pytest.fail) == find_pack(None, pytest.fail) == pack
    assert available_packs()[0].ready
    assert server.requests == []


def test_no_token_and_nothing_about_the_machine_is_sent(server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    find_pack("sface")
    assert {request.path.removeprefix("/cdn") for request in server.requests} == {
        DETECTOR,
        EMBEDDER,
    }
    for request in server.requests:
        assert "hf_made_up" not in str(request.headers)
        assert request.headers["User-Agent"] == "facefold"
    assert not constants.HF_HUB_DISABLE_TELEMETRY, "the caller's own settings come back"


@pytest.fixture
def impatient(server, monkeypatch):
    """Only the embedder is left to fetch, and the library does not pause between its tries."""
    find_pack("sface").embedder_file.unlink()
    server.requests.clear()
    monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda _: None))


def fails_and_leaves_nothing_half_written(server, cause):
    with pytest.raises(HubError, match=f"{cause}.*model=.FOLDER"):
        find_pack("sface")
    assert cached(server) == {sface.DETECTOR.name}


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [(403, "HTTP 403"), (429, "HTTP 429"), (503, "HTTP 503"), ("silent", "no answer")],
)
def test_a_hub_that_refuses_or_is_silent_is_asked_once(
    server, impatient, monkeypatch, refusal, cause
):
    server.refusal = refusal
    if refusal == "silent":
        monkeypatch.setattr(download, "_ANSWER_SECONDS", 0.2)
    fails_and_leaves_nothing_half_written(server, cause)
    assert len(server.requests) <= 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (403, "HTTP 403"),
        (503, "HTTP 503"),
        ("other", "wrong SHA-256"),
        ("cut", "closed"),
        ("hangs up", "disconnected"),
        ("silent", "no answer"),
        ("stalls", "no answer"),
        ("endless", "over the limit"),
    ],
)
def test_a_transfer_that_keeps_failing_is_given_up(server, impatient, monkeypatch, fault, cause):
    server.fault = fault
    with monkeypatch.context() as patch:
        patch.setattr(download, "_MAX_BYTES", 2**20)
        if cause == "no answer":
            patch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.1)
        fails_and_leaves_nothing_half_written(server, cause)
    assert sum(request.path.startswith("/cdn") for request in server.requests) <= 6
    server.fault = None
    assert find_pack("sface").embedder_file.read_bytes() == server.files[EMBEDDER]


def test_one_stall_costs_no_download_and_leaves_no_trace(server, tmp_path):
    """In a fresh process, where the library reads its variables and sets up its log."""
    server.fault = "stalls once"
    (home := tmp_path / "home").mkdir()
    script = (
        "import pathlib, sys; from facefold.vision.packs.download import download;"
        "download(sys.argv[1], sys.argv[2], pathlib.Path(sys.argv[3]), int)"
    )
    file, target = sface.EMBEDDER, tmp_path / sface.EMBEDDER.name
    variables = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    variables |= {"HF_ENDPOINT": constants.ENDPOINT, "HF_HUB_DOWNLOAD_TIMEOUT": "1"}
    words = [sys.executable, "-c", script, file.repository, file.sha256, target]
    done = subprocess.run(words, env=variables | {"HF_HOME": str(home)}, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr, server.fault) == (0, b"", b"", None)
    assert target.read_bytes() == server.files[EMBEDDER]
    assert set(tmp_path.rglob("*")) == {home, target}


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_hub(server):
    (server.cache / "sface" / sface.DETECTOR.name / "in the way").mkdir(parents=True)
    with pytest.raises(ModelError, match="cannot write the model cache"):
        find_pack(None)


def test_a_damaged_cache_is_repaired_or_named(server):
    pack = find_pack("sface")
    pack.embedder_file.write_bytes(b"damaged")
    server.fault = 503
    with pytest.raises(HubError, match=r"2021dec\.onnx is damaged.*Try again"):
        find_pack("sface")
    server.fault, said = None, []
    assert find_pack("sface", said.append) == pack
    assert pack.embedder_file.read_bytes() == server.files[EMBEDDER]
    assert "damaged" in said[0]


def test_the_two_files_in_a_folder_are_the_same_pack(server):
    pack = find_pack("sface")
    by_hand = find_pack(pack.embedder_file.parent)
    assert dataclasses.replace(by_hand, name="sface") == pack


def test_a_session_that_hangs_or_cannot_start(server, monkeypatch):
    """As with a name server that never answers, and with a proxy setting that is not understood."""
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda *_, **__: int("socks"))
    with pytest.raises(HubError, match="socks"):
        find_pack("sface")
    monkeypatch.setattr(
        "huggingface_hub.get_hf_file_metadata", lambda *_, **__: server.finished.wait()
    )
    monkeypatch.setattr(download, "_ANSWER_SECONDS", 0.05)
    with pytest.raises(HubError, match="no answer"):
        find_pack("sface")


def test_offline_mode_is_kept(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(HubError, match="HF_HUB_OFFLINE"):
        find_pack("sface")
    assert server.requests == []


def test_without_a_hub_a_new_library_gets_dlib_if_it_is_there(server, monkeypatch):
    server.shutdown()
    server.server_close()
    with monkeypatch.context() as patch:
        absent = dataclasses.replace(dlib.SOURCES["pnet.onnx"], package="absent")
        patch.setitem(dlib.SOURCES, "pnet.onnx", absent)
        with pytest.raises(HubError, match=r"refused.*model=.FOLDER"):
            find_pack(None)
    find_pack("dlib")
    said = []
    assert find_pack(None, said.append).name == "dlib"
    (line,) = said
    assert "refused" in line
    assert line.endswith("facefold models use sface")


def test_descriptors_agree_with_opencv(server, pack_folder, data):
    """MobileFaceNet stands in for SFace: both sides feed it as SFace is fed."""
    detector, embedder = pack_folder / "detector.onnx", pack_folder / "embedder.onnx"
    server.offer(detector.read_bytes(), embedder.read_bytes())
    networks = find_pack("sface").load("cpu")
    theirs = cv2.FaceRecognizerSF.create(str(embedder), "")
    for path in sorted((data / "lfw").glob("*/*_0001.jpg"))[:5]:
        rgb = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        box, landmarks, score = (field[0] for field in networks.detector.detect(rgb))
        crop = warp(rgb, networks.embedder.transform(box, landmarks), networks.embedder.size)
        (ours,) = networks.embedder.embed([crop])
        row = np.hstack([box, landmarks.ravel(), score])
        expected = theirs.feature(theirs.alignCrop(cv2.imread(str(path)), row)).ravel()
        assert np.linalg.norm(ours - expected) < 0.005 * np.linalg.norm(expected)
