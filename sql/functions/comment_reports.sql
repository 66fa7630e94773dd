-- Reporting comments, and taking them down.  An admin's routes pass no guard of
-- the paste: a comment can be reported wherever it can be read.

CREATE OR REPLACE FUNCTION paste.report_comment(who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    c paste.comments := paste.lock_shown_comment(args);
BEGIN
    INSERT INTO paste.comment_reports AS r (key, comment, reasons)
    VALUES (c.key, c.id, ARRAY[args ->> 'reason'])
    ON CONFLICT (key, comment) DO UPDATE
    SET reports = r.reports + 1, reasons = excluded.reasons || r.reasons[:4];

    RETURN NULL;
END
$$;

-- The reported comments of this site, or those taken down, with their text.
CREATE OR REPLACE FUNCTION paste.list_flagged_comments(
    who paste.caller, args jsonb)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    length  integer := paste.page_size(args);
    before  bigint := paste.id_cursor(args);
    down    boolean := coalesce(args ->> 'state' = 'taken_down', false);
    flagged record;
    c       paste.comments;
    items   json[] := '{}';
    seen    integer := 0;
BEGIN
    FOR flagged IN
        (SELECT key, comment, id, reports, reasons FROM paste.comment_reports
         WHERE NOT down AND split_part(key, '/', 1) = who.site AND id < before
         ORDER BY id DESC LIMIT length + 1)
        UNION ALL
        (SELECT key, id, id, 0, '{}' FROM paste.comments
         WHERE down AND taken_down AND split_part(key, '/', 1) = who.site
           AND id < before
         ORDER BY id DESC LIMIT length + 1)
        ORDER BY id DESC
    LOOP
        seen := seen + 1;
        EXIT WHEN seen > length;

        before := flagged.id;

        SELECT m.* INTO c
        FROM paste.comments m
        JOIN paste.threads t ON t.key = m.key AND t.id = m.path[1]
        WHERE m.key = flagged.key AND m.id = flagged.comment
          AND t.paste_at IS NOT NULL;

        CONTINUE WHEN NOT FOUND;

        items := items || json_build_object(
            'id', paste.comment_id(c.key, c.id),
            'paste', paste.id_of(c.key),
            'author', (SELECT name FROM paste.accounts WHERE id = c.author),
            'text', c.text,
            'created_at', paste.rfc3339(c.created_at),
            'taken_down', c.taken_down,
            'reports', flagged.reports,
            'reasons', flagged.reasons);
    END LOOP;

    RETURN json_build_object(
        'items', items, 'next', CASE WHEN seen > length THEN before::text END);
END
$$;

-- Closes the path's comment's reports.  down says whether it is to be hidden
-- from now on; NULL leaves it as it is.
CREATE OR REPLACE FUNCTION paste.judge_comment(
    who paste.caller, args jsonb, down boolean)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    paste_key text := who.site || '/' || split_part(args ->> 'comment', '.', 1);
    thread    paste.threads;
    c         paste.comments;
BEGIN
    SELECT * INTO thread FROM paste.threads
    WHERE key = paste_key AND paste_at IS NOT NULL
    ORDER BY id DESC LIMIT 1 FOR UPDATE;

    c := paste.comment_for(thread, args, 'comment');

    UPDATE paste.comments SET taken_down = coalesce(down, taken_down)
    WHERE key = c.key AND id = c.id AND author IS NOT NULL;

    IF NOT FOUND THEN
        PERFORM paste.refuse(404, 'no such comment');
    END IF;

    DELETE FROM paste.comment_reports WHERE key = c.key AND comment = c.id;

    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION paste.take_down_comment(who paste.caller, args jsonb)
RETURNS json LANGUAGE sql AS $$
    SELECT paste.judge_comment(who, args, true)
$$;

CREATE OR REPLACE FUNCTION paste.restore_comment(who paste.caller, args jsonb)
RETURNS json LANGUAGE sql AS $$
    SELECT paste.judge_comment(who, args, false)
$$;

CREATE OR REPLACE FUNCTION paste.dismiss_comment_reports(
    who paste.caller, args jsonb)
RETURNS json LANGUAGE sql AS $$
    SELECT paste.judge_comment(who, args, NULL)
$$;
