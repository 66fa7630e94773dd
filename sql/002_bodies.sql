-- The bytes of large pastes.  A body's name starts with "pg-" if it is in
-- body_chunks, and with "s3-" if it is an object in the bucket.  Both tables
-- can be distributed by name.

-- Bodies that no item holds: not yet, or no longer.  Every stored body is
-- either here or in items.body, so no bucket is ever listed.
CREATE TABLE paste.loose_bodies (
    name       text COLLATE "C" PRIMARY KEY,
    reclaim_at timestamptz NOT NULL,
    -- No item has held it yet, so its lease is its writer's.
    pending    boolean NOT NULL DEFAULT false,
    -- The sweep has begun to delete the object: no item may claim it.
    doomed     boolean NOT NULL DEFAULT false
);

CREATE INDEX loose_bodies_by_time
    ON paste.loose_bodies (left(name, 2), reclaim_at);

CREATE TABLE paste.body_chunks (
    name  text COLLATE "C" NOT NULL,
    start bigint NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (name, start)
);

-- Not compressed, so that a range reads only its own pages.
ALTER TABLE paste.body_chunks ALTER bytes SET STORAGE EXTERNAL;

INSERT INTO paste.migrations (version) VALUES (2);
