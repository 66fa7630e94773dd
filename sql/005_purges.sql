-- Calls owed to the operator's other services: purges of edge caches, and
-- scans.  They are kept here so that a retry outlives the nginx that failed.

-- One row for each service that some nginx calls.
CREATE TABLE paste.hooks (
    name     text COLLATE "C" PRIMARY KEY, -- "scan", or a purge's checksum
    position bigint, -- of the last revocation queued; NULL if it takes none
    seen_at  timestamptz NOT NULL
);

-- Small unless a service is down.  It stays on the coordinator.
CREATE TABLE paste.hook_calls (
    hook      text COLLATE "C" NOT NULL,
    key       text COLLATE "C" NOT NULL,
    queued_at timestamptz NOT NULL,
    due_at    timestamptz NOT NULL,
    -- Set by whoever is making the call; cleared if the key is queued again.
    ticket    uuid,
    failures  integer NOT NULL DEFAULT 0,
    PRIMARY KEY (hook, key)
);

CREATE INDEX hook_calls_by_time ON paste.hook_calls (hook, due_at);

INSERT INTO paste.migrations (version) VALUES (5);
