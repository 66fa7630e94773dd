-- Visit counts.  A link has at most five rows a day, one for each country, and
-- a bounded number for referrers.  No address is stored.

CREATE TABLE paste.visits (
    key   text COLLATE "C",
    -- When the link was created, in ms: a slug's next link starts from nothing.
    born  bigint,
    -- d: by day and device; r: by referrer's host; c: by country;
    -- t: the sum of the d rows before its day, without bots.
    facet "char",
    day   integer,           -- since 1970, in UTC; 0 for r and c
    value text COLLATE "C",  -- the device (or "bot"), the host, the country
    count bigint NOT NULL,
    PRIMARY KEY (key, facet, day, value, born)
) WITH (fillfactor = 60); -- room for a count to change without a new index entry

INSERT INTO paste.migrations (version) VALUES (4);
