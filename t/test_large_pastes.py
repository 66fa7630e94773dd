"""Bodies that are stored apart from their rows: in PostgreSQL, and in S3."""

import gzip
import http.client
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest

from harness import wait_until
from harness.people import User
from pastes import (CHUNK, GZIP, INLINE, MB, begin_download, count, noise,
                    prose, put_request, start_minio, upload,
                    wait_for_no_temp_file)

SWEEP = "sweep 50ms;"
WAITING = ("FROM pg_stat_activity WHERE wait_event_type = 'Lock' "
           "AND datname = current_database() AND query ~* 'insert'")


class Place:
    """An nginx, and a view of where it keeps bodies."""

    def __init__(self, servers, bucket):
        self.bucket = bucket
        self.nginx = servers.nginx(
            location="paste_quota off;",
            **(bucket.options(SWEEP) if bucket else {"store": SWEEP}))

    def bodies(self):
        if self.bucket:
            return set(self.bucket.objects())

        return {name for name, in self.nginx.sql(
            "SELECT name FROM paste.body_chunks")}

    def clear(self):
        self.nginx.sql("SELECT paste.remove_rows(array_agg(key), false) "
                       "FROM paste.items")
        self.end_leases()
        self.wait_empty()

    def end_leases(self):
        self.nginx.sql("UPDATE paste.loose_bodies SET reclaim_at = now()")

    def wait_empty(self):
        wait_until(lambda: not self.bodies()
                   and not count(self.nginx, "loose_bodies"),
                   what="bodies to be reclaimed")

    def wait_for_a_sweep(self):
        self.nginx.sql("SELECT paste.drop_bodies(ARRAY[%s], '0')",
                       "s3-none" if self.bucket else "pg-none")
        wait_until(lambda: not count(
            self.nginx, "loose_bodies WHERE name ~ 'none$'"))


@pytest.fixture(scope="module", params=["postgres", "s3"])
def minio(request, module_servers):
    return start_minio(module_servers) if request.param == "s3" else None


@pytest.fixture(scope="module")
def nginx(module_servers, minio):
    return module_servers.nginx(location="paste_quota off;",
                                **(minio.bucket().options() if minio else {}))


@pytest.fixture(scope="module")
def shared_place(module_servers, minio):
    return Place(module_servers, minio and minio.bucket())


@pytest.fixture
def place(shared_place):
    """A store that holds nothing."""
    yield shared_place

    shared_place.clear()


@pytest.fixture(scope="module")
def text(nginx):
    content = prose(3 * MB + 17)
    return upload(nginx, content)[0], content


@pytest.mark.parametrize("size", [
    INLINE, INLINE + 1, CHUNK - 1, CHUNK, CHUNK + 1, 10 * MB])
@pytest.mark.parametrize("make", [noise, prose])
def test_bytes_come_back_exactly(nginx, make, size):
    content = make(size)
    url, _ = upload(nginx, content)
    answer = nginx.get(url).expect(200)

    assert answer.body == content
    assert answer.headers["Content-Length"] == str(size)


@pytest.mark.parametrize("content", [
    noise(2 * MB), "né\"\\\n\0😀".encode() * 100_000], ids=["binary", "text"])
def test_json_carries_a_large_body_both_ways(nginx, content):
    paste = nginx.paste(content)
    answer = nginx.get(f"v1/pastes/{paste['id']}").expect(200).json()

    assert nginx.get(paste["raw_url"]).body == content
    assert content == (answer["content"].encode() if "content" in answer
                       else b64decode(answer["content_base64"]))


def test_row_keeps_only_a_preview(place):
    content = prose(MB)
    url, _ = upload(place.nginx, content)
    [(preview, body)] = place.nginx.sql(
        "SELECT content, body FROM paste.items")

    assert bytes(preview) == content[:INLINE]
    assert place.bodies() == {body}
    assert count(place.nginx, "loose_bodies") == 0
    assert place.nginx.get(url).headers["X-Source"] == (
        "s3" if place.bucket else "postgres")


@pytest.mark.parametrize("asked, start, end", [
    ("0-0", 0, 1),
    (f"{INLINE - 5}-{INLINE + 5}", INLINE - 5, INLINE + 6),
    (f"{CHUNK - 1}-{CHUNK}", CHUNK - 1, CHUNK + 1),
    (f"7-{3 * CHUNK + 7}", 7, 3 * CHUNK + 8),
    (f"{2 * MB}-", 2 * MB, 3 * MB + 17),
    ("-5", 3 * MB + 12, 3 * MB + 17),
    (f"{3 * MB}-{9 * MB}", 3 * MB, 3 * MB + 17),
])
@pytest.mark.parametrize("coding", [{}, GZIP], ids=["plain", "gzip"])
def test_range_is_of_the_plain_bytes(nginx, text, coding, asked, start, end):
    url, content = text
    answer = nginx.get(url, headers={"Range": f"bytes={asked}", **coding})

    assert answer.expect(206).body == content[start:end]
    assert answer.headers["Content-Encoding"] is None
    assert answer.headers["Content-Range"] == (
        f"bytes {start}-{end - 1}/{len(content)}")


def test_range_beyond_the_end_is_refused(nginx, text):
    url, content = text
    answer = nginx.get(url, headers={"Range": f"bytes={len(content)}-"})

    assert answer.expect(416).headers["Content-Range"] == (
        f"bytes */{len(content)}")


def test_several_ranges_give_the_whole(nginx, text):
    url, content = text
    answer = nginx.get(url, headers={"Range": f"bytes=0-1,{MB}-{MB + 1}"})

    assert answer.expect(200).body == content


def test_gzip_is_served_as_stored(nginx, text):
    url, content = text
    answer = nginx.get(url, headers=GZIP).expect(200)

    assert answer.headers["Content-Encoding"] == "gzip"
    assert answer.headers["Content-Length"] == str(len(answer.body))
    assert gzip.decompress(answer.body) == content


@pytest.mark.parametrize("coding", [{}, GZIP], ids=["plain", "gzip"])
def test_popular_body_comes_from_memory_until_it_is_deleted(nginx, coding):
    content = prose(2 * MB - 1)
    url, token = upload(nginx, content)

    def source():
        answer = nginx.get(url, headers=coding)
        assert content == (gzip.decompress(answer.body) if coding
                           else answer.body)
        return answer.headers["X-Source"]

    assert source() != "memory"
    wait_until(lambda: source() == "memory")

    assert nginx.get(url, headers={"If-None-Match": '"x"'}).body == content
    assert nginx.get(url, headers={"Range": "bytes=0-8"}).body == content[:9]

    nginx.delete(url, headers={"X-Delete-Token": token}).expect(204)
    nginx.get(url, headers=coding).expect(404)


def test_guarded_body_stays_out_of_memory(nginx):
    owner = User(nginx)
    url, _ = upload(owner, noise(MB), "visibility=private")

    for _ in range(4):
        assert owner.get(url).expect(200).headers["X-Source"] != "memory"


def test_head_gives_the_length(nginx, text):
    url, content = text

    assert nginx.head(url).headers["Content-Length"] == str(len(content))


def test_many_at_once_keep_their_own_bytes(nginx):
    def round_trip(n):
        content = noise(200_000 + n)
        return nginx.get(upload(nginx, content)[0]).body == content

    with ThreadPoolExecutor(48) as pool:
        assert all(pool.map(round_trip, range(48)))


def test_delete_reclaims_the_body_and_no_other(place):
    kept, _ = upload(place.nginx, noise(MB))
    before = place.bodies()
    url, token = upload(place.nginx, noise(MB))

    place.nginx.delete(url, headers={"X-Delete-Token": token})
    place.nginx.get(url).expect(404)
    wait_until(lambda: place.bodies() == before)

    assert place.nginx.get(kept).body == noise(MB)


def test_expiry_reclaims_more_bodies_than_one_batch(place):
    for _ in range(20):
        upload(place.nginx, noise(INLINE + 1))

    assert len(place.bodies()) == 20

    place.nginx.sql("UPDATE paste.items SET expires_at = now()")
    place.wait_empty()


def test_refused_slug_leaves_no_body(place):
    place.nginx.paste("first", slug="taken")
    place.nginx.put("?slug=taken", noise(MB)).expect(409)
    place.wait_empty()


def stall_before_the_commit(place, pool, lock):
    """An upload whose body is stored, and whose insert waits for lock."""
    lock.cursor().execute("BEGIN; LOCK paste.items IN SHARE MODE")
    answer = pool.submit(place.nginx.put, "", noise(MB))
    wait_until(lambda: place.nginx.sql("SELECT pid " + WAITING))

    assert len(place.bodies()) == 1
    return answer


def test_crash_before_the_commit_leaves_no_orphan(place):
    nginx = place.nginx

    with ThreadPoolExecutor() as pool, \
            closing(nginx.database.connect()) as lock:
        stall_before_the_commit(place, pool, lock)
        nginx.kill()
        nginx.sql("SELECT pg_terminate_backend(pid, 9000) " + WAITING)

    nginx.start()
    nginx.wait_healthy()
    place.wait_for_a_sweep()

    assert len(place.bodies()) == 1 and count(nginx, "items") == 0

    place.end_leases()
    place.wait_empty()


def test_failed_commit_frees_the_body_at_once(place):
    with ThreadPoolExecutor() as pool, \
            closing(place.nginx.database.connect()) as lock:
        answer = stall_before_the_commit(place, pool, lock)
        place.nginx.sql("SELECT pg_cancel_backend(pid) " + WAITING)
        answer.result().expect(503)

    place.wait_empty()


def test_commit_loses_to_a_sweep_that_came_first(place):
    nginx = place.nginx

    with ThreadPoolExecutor() as pool:
        with closing(nginx.database.connect()) as lock:
            answer = stall_before_the_commit(place, pool, lock)
            place.end_leases()
            nginx.sql("SELECT paste.sweep_chunks(1), paste.doom_objects(1)")

        answer.result().expect(503)

    assert count(nginx, "items") == 0


def test_one_of_twenty_readers_gets_a_large_burn_paste(place):
    content = noise(2 * MB)
    url, _ = upload(place.nginx, content, "burn=true")

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(place.nginx.post, [url] * 20))

    assert sorted(answer.status for answer in answers) == [200] + [404] * 19
    assert content in [answer.body for answer in answers]
    place.wait_empty()


def test_burnt_body_is_kept_while_it_streams(place):
    content = noise(10 * MB)
    url, _ = upload(place.nginx, content, "burn=true")

    with begin_download(place.nginx, url, "POST") as response:
        place.nginx.post(url).expect(404)
        place.wait_for_a_sweep()

        assert response.read() == content

    place.wait_empty()


def test_writers_late_release_leaves_a_burnt_body_to_its_reader(
        place, servers):
    nginx, content = place.nginx, noise(10 * MB)
    writer = servers.nginx(nginx.database,
                           **(place.bucket.options() if place.bucket else {}))
    [(began,)] = nginx.sql("SELECT now()")

    def backends(calling):
        return nginx.sql("""
            SELECT pid FROM pg_stat_activity
            WHERE datname = current_database() AND state = 'idle'
              AND query_start > %s AND query ~ %s""", began, calling)

    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        with closing(nginx.database.connect()) as lock:
            lock.cursor().execute("BEGIN; LOCK paste.items IN SHARE MODE")
            uploading = pool.submit(upload, writer, content, "burn=true")
            wait_until(lambda: nginx.sql("SELECT pid " + WAITING))

            # The release will wait on the connection that stored the body.
            [(pid,)] = backends(r"^SELECT paste\.(begin_body|write_chunk)")
            backend = psutil.Process(pid)
            backend.suspend()
            stack.callback(backend.resume)

        url = uploading.result()[0].replace(writer.url, nginx.url)

        with begin_download(nginx, url, "POST") as response:
            backend.resume()
            wait_until(lambda: backends(r"^SELECT paste\.abandon_body"))
            place.wait_for_a_sweep()

            assert response.read() == content

    place.wait_empty()


def test_reader_that_leaves_has_still_burnt_it(place):
    url, _ = upload(place.nginx, noise(10 * MB), "burn=true")

    begin_download(place.nginx, url, "POST").close()
    place.nginx.post(url).expect(404)
    place.wait_empty()


def test_download_of_a_reclaimed_body_is_visibly_cut_off(place):
    url, token = upload(place.nginx, noise(10 * MB))

    with begin_download(place.nginx, url) as response:
        place.nginx.delete(url, headers={"X-Delete-Token": token})
        place.wait_empty()

        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            response.read()


def test_readers_may_leave_at_any_point(nginx):
    content = noise(10 * MB)
    url, _ = upload(nginx, content)

    for size in 0, 1, CHUNK, 3 * CHUNK + 1, 9 * MB:
        with begin_download(nginx, url) as response:
            assert response.read(size) == content[:size]

    assert nginx.get(url).body == content


def test_writer_that_leaves_while_it_is_stored_leaves_nothing(place):
    nginx = place.nginx

    with closing(nginx.database.connect()) as lock:
        lock.cursor().execute("BEGIN; LOCK paste.loose_bodies IN SHARE MODE")

        with nginx.connect() as connection:
            connection.sendall(put_request(noise(2 * MB)))
            wait_until(lambda: nginx.sql(
                "SELECT pid " + WAITING.replace("insert", "begin_body")))

        wait_for_no_temp_file(nginx)

    # This one is stored behind whatever was left of the other.
    url, token = upload(nginx, noise(MB))
    nginx.delete(url, headers={"X-Delete-Token": token}).expect(204)
    place.wait_empty()

    assert count(nginx, "items WHERE gone IS NULL") == 0


def test_slow_readers_hold_up_no_other(nginx, text):
    """More of them than have a whole chunk's buffer."""
    url, content = text

    with ExitStack() as stack:
        readers = [stack.enter_context(begin_download(nginx, url))
                   for _ in range(66)]

        assert readers[0].read() == readers[-1].read() == content


def test_reload_lets_a_download_finish(place):
    content = noise(10 * MB)
    url, _ = upload(place.nginx, content)
    [old] = place.nginx.workers()

    with begin_download(place.nginx, url) as response:
        place.nginx.reload()

        assert response.read() == content

    wait_until(lambda: not old.is_running(), what="the old worker to exit")
