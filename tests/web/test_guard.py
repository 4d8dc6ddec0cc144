import webbrowser
from queue import Queue

import pytest

from facefold.web import actions, images, pages
from facefold.web.guard import MAX_REQUEST_BYTES


def addresses(module):
    """Every route of a module, so that a new one is checked too."""
    ids = {"person": 1, "photo": 1, "face": 1, "name": "base.css"}
    return [route.path.format(**ids) for route in module.router.routes]


PRIVATE = [one for one in addresses(pages) + addresses(images) if "static" not in one]


def test_nothing_of_the_library_is_served_without_the_token(stranger, library):
    for address in PRIVATE:
        for query in ("", "?token=", "?token=wrong", "?token=é"):
            reply = stranger.get(address + query)
            assert reply.status_code == 403
            assert "facefold review" in reply.text
    for address in addresses(actions):
        assert stranger.do(address.removeprefix("/do/"), person=1, to="A").status_code == 403
    assert not library.history()


def test_the_token_becomes_a_cookie_and_leaves_the_address(stranger):
    reply = stranger.enter()
    assert (reply.status_code, reply.headers["location"]) == (303, "/")
    cookie = reply.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert "expires" not in cookie.lower() and "max-age" not in cookie.lower()
    assert stranger.server.address.partition("token=")[2] not in cookie
    assert {stranger.get(address).status_code for address in PRIVATE} == {200}


def test_two_servers_keep_their_own_cookies(owner, library, serve):
    other = serve(library)
    [(name, secret)] = owner.cookies.items()
    [other_name] = other.enter().cookies
    assert name != other_name
    assert other.get("/", headers={"Cookie": f"{other_name}={secret}"}).status_code == 403


def test_the_address_on_the_browsers_command_line_works_once(stranger, monkeypatch):
    opened = Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    stranger.server.open_browser()
    address = opened.get()
    assert stranger.get(address).status_code == 303
    stranger.cookies.clear()
    assert stranger.get(address).status_code == 403


def test_only_this_machines_names_are_answered(owner):
    port = owner.base_url.port
    assert owner.get("/", headers={"Host": f"localhost:{port}"}).status_code == 200
    for host in (f"rebound.test:{port}", f"127.0.0.1.rebound.test:{port}", "127.0.0.1", ""):
        for address in ("/", owner.server.address, "/static/base.css"):
            assert owner.get(address, headers={"Host": host}).status_code == 403


def test_a_change_must_come_from_the_page_itself(owner, library):
    other_port = f"http://127.0.0.1:{owner.base_url.port - 1}"
    for origin in (None, "null", "http://elsewhere.test", other_port, owner.origin + ".test"):
        headers = {"Origin": origin} if origin else {}
        reply = owner.post("/do/name", json={"person": 1, "to": "A"}, headers=headers)
        assert reply.status_code == 403
    assert not library.history()
    owner.done("name", person=1, to="A")


def test_another_site_cannot_embed_or_read_a_face(owner):
    embedded = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}
    for headers in (embedded, {"Origin": "http://elsewhere.test"}):
        assert owner.get("/faces/1.jpg", headers=headers).status_code == 403


def test_no_get_changes_anything(owner, library):
    before = library.faces()
    for address in addresses(actions):
        assert owner.get(address, params={"person": 1, "to": "A", "faces": 1}).status_code == 405
    for address in PRIVATE:
        owner.read(address)
    assert not library.history()
    assert library.faces() == before


def test_every_reply_has_the_policy_and_may_not_be_stored(stranger):
    replies = [stranger.get("/"), stranger.enter()]
    replies += map(stranger.get, [*PRIVATE, "/nowhere", "/people/x"])
    for reply in replies:
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert reply.headers["cache-control"] == "no-store"
        assert reply.headers["x-content-type-options"] == "nosniff"


def test_files_are_served_by_id_alone(owner, library):
    photo = str(library.photo(1).path).replace("/", "%2F")
    for address in (
        f"/photos/{photo}",
        f"/static/{photo}",
        "/static/..%2Fguard.py",
        "/static/%2e%2e/guard.py",
        "/faces/..%2Fcatalog.sqlite3.jpg",
        "/docs",
        "/openapi.json",
    ):
        assert owner.get(address).status_code == 404


@pytest.mark.parametrize("states_its_length", [True, False])
def test_a_request_past_the_limit_is_refused(owner, library, states_its_length):
    def send(size):
        body = b'{"person": 1, "to": "A"}'.ljust(size)
        headers = {"Origin": owner.origin, "Content-Type": "application/json"}
        return owner.post(
            "/do/name", content=body if states_its_length else iter([body]), headers=headers
        )

    refusal = send(MAX_REQUEST_BYTES + 1)
    assert refusal.status_code == 413
    assert "at most 1,000,000 bytes" in refusal.text
    assert not library.history()
    assert send(MAX_REQUEST_BYTES).status_code == 200
