"""Items behind a password, and private pastes."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

from harness.people import User


def test_a_password_opens_a_paste_and_nothing_else_does(nginx):
    password = "pä ss:+%&".ljust(1023, "x")  # the longest: 1,024 bytes
    paste = nginx.paste("hidden text", password=password)

    for url in (paste["raw_url"], f"v1/pastes/{paste['id']}", paste["url"]):
        for headers, status in (({}, 401),
                                ({"X-Password": password[:-1]}, 403),
                                ({"X-Password": password}, 200)):
            answer = nginx.get(url, headers=headers).expect(status)

            assert ("hidden text" in answer.text) == (status == 200)
            assert answer.headers["Cache-Control"] == "no-store"

    assert nginx.post(paste["raw_url"], form={"password": password}).text \
        == "hidden text"


def test_the_stored_hash_is_salted_scrypt(nginx):
    hashes = [nginx.database.value(
        "SELECT password FROM paste.items WHERE key = %s",
        "default/" + nginx.paste("x", password="same")["id"]) for _ in "ab"]
    _, scheme, cost, salt, key = hashes[0].split("$")

    assert hashes[0] != hashes[1]
    assert (scheme, cost) == ("scrypt", "ln=15")
    assert key == hashlib.scrypt(b"same", salt=salt.encode(), n=2 ** 15, r=8,
                                 p=1, maxmem=2 ** 26, dklen=32).hex()


def test_clients_may_leave_while_passwords_are_checked(nginx):
    paste = nginx.paste("x", password="right")

    def leave(_):
        with nginx.connect() as connection:
            connection.sendall(f"GET /raw/{paste['id']} HTTP/1.0\r\n"
                               "X-Password: right\r\n\r\n".encode())
            nginx.get("healthz")

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(leave, range(5)))

    nginx.get(paste["raw_url"], headers={"X-Password": "right"}).expect(200)


def test_a_private_paste_is_missing_to_others_and_cached_nowhere(nginx):
    owner, other = User(nginx), User(nginx)
    paste = owner.paste("for my eyes only", visibility="private")

    for prefix in ("raw/", "v1/pastes/", ""):
        answer = owner.get(prefix + paste["id"]).expect(200)
        assert answer.headers["Cache-Control"] == "no-store"
        assert answer.headers["X-Source"] == "postgres"

        for client in (nginx, other):
            assert client.get(prefix + paste["id"]).expect(404).body \
                == client.get(prefix + "missing").body

    other.delete(f"v1/pastes/{paste['id']}").expect(404)


def test_a_private_paste_needs_an_owner(nginx):
    answer = nginx.post("v1/pastes",
                        json={"content": "x", "visibility": "private"})

    assert answer.expect(400).json()["field"] == "visibility"
