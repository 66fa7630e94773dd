"""Starting, reloading and upgrading, as docs/operations.md describes them."""

import signal
import subprocess

from harness import PG_BIN, ROOT, wait_until

TARGET = "https://example.net/"
SITE = {"mount": "/s/", "files": {"html/page": "the site"}}


def test_nginx_starts_and_reloads_with_every_store_down(servers):
    cluster, redis = servers.postgres(), servers.redis()
    database = cluster.database()
    cluster.stop()
    redis.stop()

    nginx = servers.nginx(database, redis, wait=False, workers=2, **SITE)
    nginx.test_config()
    nginx.reload(wait=False)

    assert nginx.get("/page").text == "the site"
    nginx.get("healthz").expect(503)
    nginx.get("unknown").expect(503)
    nginx.post("", "hello").expect(503)

    cluster.start()
    redis.start()
    nginx.wait_healthy()
    wait_until(lambda: nginx.post("", "hello").status < 300)


def test_a_reload_adds_and_removes_the_store(servers):
    bare = "server { listen 127.0.0.1:@PORT@; }"
    nginx = servers.nginx(body=bare, wait=False, **SITE)

    nginx.reload(body="")
    link = nginx.shorten(TARGET)["id"]

    nginx.reload(body=bare, wait=False)
    nginx.get(link).expect(404)

    nginx.reload(body="")
    nginx.get(link).expect(302)


def test_workers_outlive_a_refused_reload(servers):
    nginx = servers.nginx()
    paste = nginx.paste("hello")["id"]
    nginx.allow("paste_redirect|303|exited on signal 9")

    nginx.configure(store="cache 1m;", location="paste_redirect 303;")
    nginx.process.send_signal(signal.SIGHUP)
    wait_until(lambda: 'invalid value "303"' in nginx.log())

    # Its successor is forked from the master that read the bad file.
    [worker] = nginx.workers()
    worker.kill()
    wait_until(lambda: set(nginx.workers()) - {worker})

    assert "hello" in nginx.get(paste).expect(200).text


def test_psql_applies_the_schema_under_migrate_off(servers):
    nginx = servers.nginx(store="migrate off;", wait=False)
    nginx.get("healthz").expect(503)
    assert not nginx.database.value("SELECT to_regnamespace('paste')")

    files = [*sorted(ROOT.glob("sql/[0-9]*.sql")),
             *sorted(ROOT.glob("sql/functions/*.sql"))]
    subprocess.run(
        [PG_BIN / "psql", "-Xq1", "-v", "ON_ERROR_STOP=1",
         nginx.database.conninfo, *(f"--file={file}" for file in files)],
        check=True)

    nginx.wait_healthy()
    nginx.get(nginx.shorten(TARGET)["id"]).expect(302)


def test_a_dump_restores_into_a_new_database(servers):
    cluster = servers.postgres()
    nginx = servers.nginx(cluster.database())
    text = "a line\n" * 100_000
    link, paste = nginx.shorten(TARGET), nginx.paste(text)

    dump = subprocess.check_output(
        [PG_BIN / "pg_dump", "-Fc", "-n", "paste", nginx.database.conninfo])
    nginx.delete("v1/pastes/" + paste["id"],
                 headers={"X-Delete-Token": paste["delete_token"]}).expect(204)
    later = nginx.shorten(TARGET + "later")
    nginx.get(later["id"]).expect(302)

    nginx.database = cluster.database()
    subprocess.run([PG_BIN / "pg_restore", "-1", "-d",
                    nginx.database.conninfo], input=dump, check=True)
    nginx.reload(store="")
    nginx.admin.post("v1/admin/restored").expect(204)

    assert nginx.get(paste["raw_url"]).text == text
    assert nginx.shorten(TARGET)["id"] == link["id"]
    nginx.get(later["id"]).expect(404)
