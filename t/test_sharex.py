"""The ShareX profile, followed as ShareX follows it (it needs Windows)."""

import re

import pytest

from harness import ADMIN_KEY

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def send(client, text="", file=None):
    """text is {input}; gives the profile's URL and DeletionURL."""
    profile = client.get("sharex.sxcu").expect(200).json()
    parts = [(f'name="{name}"', value.replace("{input}", text).encode())
             for name, value in profile["Arguments"].items()]

    if file is not None:
        parts.append((f'name="{profile["FileFormName"]}"; filename="a"', file))

    assert profile["Body"] == "MultipartFormData"
    assert profile["RequestURL"].startswith(client.url)

    stranger = client.client()
    stranger.headers = profile["Headers"]
    answer = stranger.request(
        profile["RequestMethod"], profile["RequestURL"],
        b"".join(b"--b\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n"
                 % (head.encode(), value) for head, value in parts) + b"--b--",
        headers={"Content-Type": "multipart/form-data; boundary=b"},
    ).expect(200).json()

    return [re.sub(r"\{json:(\w+)\}", lambda m: answer[m[1]], profile[name])
            for name in ("URL", "DeletionURL")]


def test_an_image_gives_its_own_url(nginx):
    url, _ = send(nginx, file=PNG)

    assert nginx.get(url).expect(200).body == PNG


@pytest.mark.parametrize("text", ["some\nnotes", "https://example.com/text"])
def test_a_text_gives_its_page(nginx, text):
    url, _ = send(nginx, text, text.encode())

    assert nginx.get(url).headers.get_content_type() == "text/html"
    assert nginx.get("raw/" + url.removeprefix(nginx.url)).text == text


def test_a_url_is_shortened(nginx):
    url, _ = send(nginx, "https://example.com/?a=1&b=2")

    assert nginx.get(url).headers["Location"] == "https://example.com/?a=1&b=2"


def test_the_deletion_url_asks_first(nginx):
    url, deletion = send(nginx, file=PNG)

    assert 'method="post"' in nginx.get(deletion).expect(200).text
    nginx.get(url).expect(200)

    nginx.post(deletion)
    nginx.get(url).expect(404)


def test_the_profile_holds_the_key_it_was_fetched_with(servers):
    nginx = servers.nginx(mount="/s/", location="paste_create users;")
    answer = nginx.admin.get("sharex.sxcu")

    assert ADMIN_KEY in answer.text
    assert "no-store" in answer.headers["Cache-Control"]
    assert ADMIN_KEY not in nginx.get("sharex.sxcu").expect(200).text
    assert nginx.get(send(nginx.admin, file=PNG)[0]).body == PNG
