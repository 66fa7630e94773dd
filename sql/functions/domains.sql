-- Domains that no link may lead to.

-- "a.b.c" gives "a.b.c", "b.c" and "c".
CREATE OR REPLACE FUNCTION paste.domains_of(host text)
RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    rest    text := host;
    domains text[] := ARRAY[rest];
BEGIN
    WHILE strpos(rest, '.') > 0 LOOP
        rest := substr(rest, strpos(rest, '.') + 1);
        domains := domains || rest;
    END LOOP;

    RETURN domains;
END
$$;

-- The first of the space-separated hosts that is blocked, or NULL.
CREATE OR REPLACE FUNCTION paste.blocked_host(hosts text)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    host    text;
    domains text[];
BEGIN
    FOREACH host IN ARRAY string_to_array(coalesce(hosts, ''), ' ') LOOP
        domains := paste.domains_of(host);

        IF EXISTS (SELECT FROM paste.blocked_domains
                   WHERE domain = ANY (domains))
        THEN
            RETURN host;
        END IF;
    END LOOP;

    RETURN NULL;
END
$$;
