-- Format 1. Every table is replicated: two nodes hold the same rows at the same applied index.
-- Times are microseconds since 1970 unless their comment says otherwise.

-- One row, written in the transaction of each applied batch.
CREATE TABLE state (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    applied_index INTEGER NOT NULL,
    links         INTEGER NOT NULL -- rows in links, so that nothing has to count them
) STRICT;
INSERT INTO state VALUES (1, 0, 0);

-- Without a rowid, a lookup walks one tree and not two.
CREATE TABLE links (
    alias      TEXT PRIMARY KEY,
    url        TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER, -- NULL: never
    -- The sweeper's time, in whole seconds: a bulk import then appends to few places in the index.
    remove_at  INTEGER,
    displaced  INTEGER NOT NULL DEFAULT 0 -- 1: a collision moved it off the first alias of its URL
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_removal ON links (remove_at) WHERE remove_at IS NOT NULL;
-- Finds a displaced link again after the link that displaced it has gone. Collisions are rare, so this stays tiny.
CREATE INDEX displaced_links ON links (url) WHERE displaced = 1;

-- The newest request of each lane and its result, which a repeat of that request gets instead of running again.
CREATE TABLE lanes (
    id       INTEGER PRIMARY KEY,
    sequence INTEGER NOT NULL,
    used_at  INTEGER NOT NULL,
    result   BLOB NOT NULL
) STRICT;

CREATE TABLE admin_keys (
    hash       BLOB PRIMARY KEY, -- SHA-256
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
