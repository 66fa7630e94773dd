"""Many accounts, follows, posts and comments, stored as paste_social would."""

from typing import Any

from .nginx import Nginx
from .social import Member, drain

# Ids from here on are clear of those that sequences give.
FIRST = 10 ** 9


def add_accounts(nginx: Nginx, count: int) -> None:
    """The accounts user1 and on, whom the other functions here draw on."""
    nginx.sql(f"""
        INSERT INTO paste.accounts (id, name)
        SELECT {FIRST} + n, 'user' || n FROM generate_series(1, {count}) n;

        INSERT INTO paste.profiles (account)
        SELECT {FIRST} + generate_series(1, {count});

        INSERT INTO paste.feeds (reader)
        SELECT {FIRST} + generate_series(1, {count})""")


def add_followers(nginx: Nginx, author: Member, count: int) -> None:
    nginx.sql(f"""
        INSERT INTO paste.follows (author, follower)
        SELECT {author.id}, {FIRST} + generate_series(1, {count});

        INSERT INTO paste.profiles (account, followers)
        VALUES ({author.id}, {count})""")


def add_feed(nginx: Nginx, reader: Member, authors: int, posts: int) -> None:
    """reader follows authors who post by turns; every tenth is popular.

    The newest posts, enough to fill a stored feed, go through the fan-out.
    """
    nginx.sql(f"""
        INSERT INTO paste.profiles (account) VALUES ({reader.id});

        INSERT INTO paste.follows (author, follower)
        SELECT {FIRST} + generate_series(1, {authors}), {reader.id};

        UPDATE paste.profiles
        SET followers = CASE account % 10 WHEN 0 THEN 100000 ELSE 1 END
        WHERE account BETWEEN {FIRST} AND {FIRST + authors};

        CREATE TEMPORARY TABLE made AS
        SELECT 'default/' || substr(md5(n::text), 1, 12) AS key,
               {FIRST} + 1 + n % {authors} AS author, n <= 1000 AS recent,
               date_trunc('second', now()) - n * interval '1 second' AS at
        FROM generate_series({posts}, 1, -1) n;

        INSERT INTO paste.feeds (reader, horizon)
        SELECT {reader.id}, max(at) FROM made WHERE NOT recent;

        INSERT INTO paste.items (key, kind, owner, created_at, expires_at,
                                 visibility, title, language, size, content)
        SELECT key, 'p', author, at, at + interval '180 days', 'p',
               'A title of the usual length', 'c', 4, 'text'
        FROM made;

        INSERT INTO paste.posts (author, site, at, key, state)
        SELECT author, 'default', at, key,
               CASE WHEN recent THEN 'w' WHEN author % 10 = 0 THEN 'm'
                    ELSE 'f' END::"char"
        FROM made""")
    drain(nginx)


def add_thread(nginx: Nginx, paste: str, count: int, authors: int) -> None:
    """Of each ten comments, three answer the first, and two each of those."""
    key = f"default/{paste}"
    [(root,)] = nginx.sql("""
        INSERT INTO paste.threads (key, paste_at, comments)
        SELECT key, created_at, %s FROM paste.items WHERE key = %s
        RETURNING id""", count, key)

    nginx.sql(f"""
        INSERT INTO paste.comments (key, id, path, parent, author, replies,
                                    ups, downs, text)
        SELECT '{key}', id, path || id, path[depth + 1],
               {FIRST} + 1 + id % {authors}, (ARRAY[3, 2, 0])[depth + 1],
               id * 7919 % 101, id * 7907 % 37,
               repeat('A remark of a few lines. ', 6)
        FROM generate_series({FIRST}::bigint, {FIRST + count - 1}) id,
             LATERAL (SELECT id % 10) p (place),
             LATERAL (SELECT CASE WHEN place = 0 THEN 0
                                  WHEN place % 3 = 1 THEN 1
                                  ELSE 2 END) d (depth),
             LATERAL (SELECT (ARRAY[{root}, id - place, id - (place - 1) % 3])
                             [:depth + 1]) a (path);

        INSERT INTO paste.votes (key, comment, voter, value)
        SELECT '{key}', id, {FIRST} + 1 + id % {authors}, 1
        FROM generate_series({FIRST}::bigint, {FIRST + count - 1}, 3) id
        WHERE id * 7919 % 101 > 0""")


def caller(nginx: Nginx, member: Member) -> dict[str, Any]:
    """What nginx tells an SQL function of who calls it."""
    return {"account": member.id, "admin": False, "anonymous": False,
            "site": "default", "base": nginx.url}


def thread(nginx: Nginx, paste: str) -> dict[str, Any]:
    """The args by which nginx names a paste to the functions of comments."""
    [(key, at)] = nginx.sql("""
        SELECT key, (extract(epoch FROM created_at) * 1000)::bigint
        FROM paste.items WHERE key = %s""", f"default/{paste}")

    return {"paste": key, "paste_at": at}
