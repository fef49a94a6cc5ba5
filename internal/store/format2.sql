-- What format 2 adds to format 1. The conventions are those of format1.sql.
-- A blob that is called checked has its checksum after the CBOR.

-- One row for each cluster version after the first. Through it, the checksum of a replica covers its version too.
CREATE TABLE upgrades (
    version   INTEGER PRIMARY KEY,
    raised_at INTEGER NOT NULL
) STRICT;

-- What a search looks at in each link that has an owner. The rows are in the order of creation, so a search reads them
-- one after the other, and a new link only adds to the end. An index of words would cost each link many scattered writes.
CREATE TABLE link_texts (
    created_at INTEGER NOT NULL,
    alias      TEXT NOT NULL,
    owner      INTEGER NOT NULL,
    live_until INTEGER, -- before this, the link is certainly live; NULL: it always is
    text       TEXT, -- as search.Text gives it; NULL: too long to keep, so every search reads the link itself
    PRIMARY KEY (created_at, alias)
) STRICT, WITHOUT ROWID;

-- It has a row as long as links of format 1 are missing from link_texts. The row says how far in links_by_owner they
-- have been added.
CREATE TABLE link_texts_backfill (
    id         INTEGER PRIMARY KEY CHECK (id = 1),
    owner      INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    alias      TEXT NOT NULL
) STRICT;
INSERT INTO link_texts_backfill SELECT 1, 0, 0, '' WHERE EXISTS (SELECT 1 FROM links WHERE owner > 0);

-- From this format on, each column named alias holds a link.Key. For the default domain, that is the bare alias.

-- The hosts that links are served on. Row 0 is the default domain.
CREATE TABLE domains (
    id         INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused
    host       TEXT NOT NULL UNIQUE, -- empty for the default domain
    created_at INTEGER NOT NULL,
    links      INTEGER NOT NULL DEFAULT 0, -- 0 for the default domain, which has all the links that no other has
    settings   BLOB NOT NULL -- frozen.DomainSettings
) STRICT;
INSERT INTO domains VALUES (0, '', 0, 0, x'a0'); -- The blob is an empty map.

-- An index of the links of each domain but the default one, so that they can be listed by domain.
CREATE TABLE domain_links (
    domain     INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    alias      TEXT NOT NULL,
    PRIMARY KEY (domain, created_at, alias)
) STRICT, WITHOUT ROWID;

-- One row for each link that was made while its domain had loose aliases, unless its key is its loose key anyway.
CREATE TABLE loose_aliases (
    loose TEXT PRIMARY KEY, -- as link.Link.LooseKey gives it
    alias TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Shards. These tables stay empty until the cluster adds its first one. The file tables.go says which tables move
-- between shards, and which belong to the catalogue.

-- One row: what this shard owns.
CREATE TABLE holding (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    holding BLOB NOT NULL -- directory.Holding, checked
) STRICT;

-- One row: the list of shards.
CREATE TABLE directory (
    id        INTEGER PRIMARY KEY CHECK (id = 1),
    directory BLOB NOT NULL -- directory.Directory, checked
) STRICT;

-- The keys that the request's links try first, as a list in CBOR. It is only set in the record that binds a key.
ALTER TABLE receipts ADD COLUMN first_keys BLOB;

-- 1: no link is made on the domain, because the shards are being asked whether it is empty, for its removal.
ALTER TABLE domains ADD COLUMN closed INTEGER NOT NULL DEFAULT 0;

-- In the shard main, one row for each key that the catalogue has had, with its latest change. Triggers fill it.
-- In another shard, the keys that are not yet known to have survived a recovery of main.
CREATE TABLE catalogue_changes (
    table_number INTEGER NOT NULL,
    key          BLOB NOT NULL,
    number       INTEGER, -- NULL until the command that made the change is done
    PRIMARY KEY (table_number, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX catalogue_changes_in_order ON catalogue_changes (number);

-- In the source of a move, the keys whose rows have changed and have yet to be copied again. Triggers fill it.
CREATE TABLE move_changes (
    table_number INTEGER NOT NULL,
    key          BLOB NOT NULL,
    count        INTEGER NOT NULL,
    PRIMARY KEY (table_number, key)
) STRICT, WITHOUT ROWID;

-- The totals of the rows that a shard stores and does not own, during a move. Its other totals leave those out.
CREATE TABLE moved_totals (
    of_kind INTEGER NOT NULL, -- 0: all links; 1: a user's; 2: a domain's
    id      INTEGER NOT NULL, -- of the user or the domain
    links   INTEGER NOT NULL,
    visits  INTEGER NOT NULL,
    PRIMARY KEY (of_kind, id)
) STRICT, WITHOUT ROWID;

-- In the source of a move, tallies that came up for aggregation after their links had gone, until they are passed on.
CREATE TABLE stray_visits (
    id      INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused
    tallies BLOB NOT NULL -- as frozen.EncodeTallies writes them
) STRICT;

-- People and changes.

ALTER TABLE users ADD COLUMN disabled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN teams TEXT NOT NULL DEFAULT ''; -- link.TeamSet
ALTER TABLE users ADD COLUMN invitation BLOB; -- the hash of its token; NULL: none
ALTER TABLE users ADD COLUMN invited_until INTEGER NOT NULL DEFAULT 0;
CREATE INDEX users_by_invitation ON users (invitation) WHERE invitation IS NOT NULL;

ALTER TABLE keys ADD COLUMN scopes INTEGER NOT NULL DEFAULT 0; -- account.Scopes
ALTER TABLE keys ADD COLUMN expires_at INTEGER NOT NULL DEFAULT 0; -- 0: never

-- The members of a team are in users.teams, and the team of a link is in links.rules.
CREATE TABLE teams (
    id         INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused
    name       TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL
) STRICT;

-- An index of the links that have a team, so that they can be listed by team.
CREATE TABLE team_links (
    team       INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    alias      TEXT NOT NULL,
    PRIMARY KEY (team, created_at, alias)
) STRICT, WITHOUT ROWID;

-- The bin. Its links are in no other table and in no total, so that to everything else they are gone.
CREATE TABLE deleted_links (
    alias      TEXT PRIMARY KEY,
    loose      TEXT, -- its loose key, if it held every spelling of its alias
    deleted_at INTEGER NOT NULL,
    remove_at  INTEGER NOT NULL,
    owner      INTEGER,
    team       INTEGER,
    link       BLOB NOT NULL, -- frozen.Record, checked
    visits     BLOB -- frozen.KeptVisits, checked; NULL: it had none
) STRICT, WITHOUT ROWID;
CREATE INDEX deleted_links_by_deletion ON deleted_links (deleted_at, alias, owner, team);
CREATE INDEX deleted_links_by_removal ON deleted_links (remove_at);
CREATE INDEX deleted_links_by_loose_key ON deleted_links (loose) WHERE loose IS NOT NULL;

-- The changes to links. Each has a key of its own, so that a move can take a long history in parts.
CREATE TABLE history (
    id              TEXT PRIMARY KEY, -- the link's key and the change's number, as changeID gives them
    time            INTEGER NOT NULL,
    user            TEXT NOT NULL, -- a name
    bulk            TEXT,
    action          TEXT NOT NULL,
    link_created_at INTEGER NOT NULL,
    before          BLOB, -- frozen.Record, checked
    after           BLOB -- frozen.Record, checked
) STRICT, WITHOUT ROWID;
CREATE INDEX history_by_time ON history (time, id);
CREATE INDEX history_by_user ON history (user, time, id);
CREATE INDEX history_by_bulk ON history (bulk, id, user) WHERE bulk IS NOT NULL;

-- The changes to accounts, keys, teams and domains.
CREATE TABLE events (
    id          INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused
    time        INTEGER NOT NULL,
    user        TEXT NOT NULL, -- a name
    action      TEXT NOT NULL,
    kind        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    differences BLOB -- a list of frozen.Difference
) STRICT;
CREATE INDEX events_by_time ON events (time);

-- Who has inherited from each removed user. Unlike an owner transfer it stays, as the bin, the history and other shards
-- may still name that user.
CREATE TABLE heirs (
    owner      INTEGER PRIMARY KEY,
    heir       INTEGER NOT NULL,
    name       TEXT NOT NULL DEFAULT '', -- of the removed user
    removed_by TEXT NOT NULL DEFAULT '' -- the name of the admin
) STRICT;
INSERT INTO heirs (owner, heir) SELECT owner, heir FROM bequests;

-- Analytics. A timeline is a blob that package timeline has encoded.

-- A link's newest visits. Once its row has a timeline, day_visits is 0, it has no row in visit_days, and day covers bots too.
ALTER TABLE visits ADD COLUMN detail_since INTEGER; -- the timeline's first day that is not rolled up; NULL: none
ALTER TABLE visits ADD COLUMN timeline BLOB; -- NULL: the row is still as format 1 had it

-- The older visits of the links that have too many for one row. Each page has a key of its own, so that a move can take
-- them in parts.
CREATE TABLE visit_pages (
    id           TEXT NOT NULL UNIQUE, -- the link's key and the page's number, as changeID gives them
    alias        TEXT NOT NULL,
    in_bin       INTEGER NOT NULL, -- 1: it is of the deleted link with that key
    first_day    INTEGER NOT NULL,
    last_day     INTEGER NOT NULL,
    detail_since INTEGER,
    timeline     BLOB NOT NULL
) STRICT;
CREATE INDEX visit_pages_by_link ON visit_pages (alias, in_bin, last_day, first_day);
CREATE INDEX visit_pages_in_detail ON visit_pages (detail_since, alias) WHERE detail_since IS NOT NULL AND NOT in_bin;

-- The sum of the timelines of all the links that are stored here, but for those in the bin. The sum of one day and domain is
-- that of its rows. One of them may be merged, and the others are changes since, whose numbers may be negative.
CREATE TABLE visit_sums (
    id         INTEGER PRIMARY KEY,
    day        INTEGER NOT NULL,
    domain     INTEGER NOT NULL,
    is_merged  INTEGER NOT NULL,
    has_detail INTEGER NOT NULL,
    size       INTEGER NOT NULL, -- the bytes of the timeline
    timeline   BLOB NOT NULL
) STRICT;
CREATE INDEX visit_sums_by_day ON visit_sums (day, domain, is_merged, size);
CREATE INDEX visit_sums_in_detail ON visit_sums (day, domain, is_merged) WHERE has_detail;

-- One row: the visits of the rows that have no timeline yet, and so are missing from the sums.
CREATE TABLE visit_backfill (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    visits INTEGER NOT NULL
) STRICT;
INSERT INTO visit_backfill SELECT 1, visits FROM state;

-- Company sign-in.

ALTER TABLE users ADD COLUMN issuer TEXT NOT NULL DEFAULT ''; -- empty: the user is bound to no provider
ALTER TABLE users ADD COLUMN subject TEXT NOT NULL DEFAULT '';
ALTER TABLE users ADD COLUMN group_teams TEXT NOT NULL DEFAULT ''; -- link.TeamSet: those of teams that groups have given
CREATE INDEX users_by_subject ON users (subject, issuer) WHERE subject != '';

ALTER TABLE sessions ADD COLUMN vouched INTEGER NOT NULL DEFAULT 0; -- 1: by a provider or a proxy, and by no password

-- Duties: work that one node at a time does for the whole cluster.

CREATE TABLE leases (
    duty   TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    until  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What the holders of a duty leave for the other nodes, such as certificates.
CREATE TABLE duty_notes (
    name    TEXT NOT NULL UNIQUE, -- the duty, a slash, and the note's own name
    version INTEGER NOT NULL, -- when it was written
    value   BLOB NOT NULL
) STRICT;

-- Webhooks.

CREATE TABLE webhooks (
    id   TEXT PRIMARY KEY,
    hook BLOB NOT NULL -- webhook.Hook
) STRICT, WITHOUT ROWID;

-- The expiries that are still to come, of the links that stay after theirs. The index of removals has those of the others.
CREATE TABLE expiries (
    id TEXT PRIMARY KEY -- the time and the link's key, as expiryID gives them
) STRICT, WITHOUT ROWID;

-- The events that wait for their delivery.
CREATE TABLE webhook_events (
    id       TEXT PRIMARY KEY, -- the link's key, the webhook and the event's number, as pendingID gives them
    hook     TEXT NOT NULL,
    number   INTEGER NOT NULL,
    event_id TEXT NOT NULL,
    due_at   INTEGER NOT NULL, -- the largest integer: it waits for an earlier event of its link
    failures INTEGER NOT NULL,
    event    BLOB NOT NULL -- webhook.Event
) STRICT, WITHOUT ROWID;
CREATE INDEX webhook_events_by_hook ON webhook_events (hook, due_at);

-- This shard's counts. Triggers keep those of the waiting events, so that they follow a move too.
CREATE TABLE webhook_totals (
    hook          TEXT PRIMARY KEY,
    waiting       INTEGER NOT NULL DEFAULT 0,
    waiting_bytes INTEGER NOT NULL DEFAULT 0,
    delivered     INTEGER NOT NULL DEFAULT 0,
    dropped       INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE TRIGGER count_added_webhook_event AFTER INSERT ON webhook_events BEGIN
    INSERT INTO webhook_totals (hook, waiting, waiting_bytes) VALUES (NEW.hook, 1, length(NEW.event))
    ON CONFLICT DO UPDATE SET waiting = waiting + 1, waiting_bytes = waiting_bytes + length(NEW.event);
END;
CREATE TRIGGER count_removed_webhook_event AFTER DELETE ON webhook_events BEGIN
    UPDATE webhook_totals SET waiting = waiting - 1, waiting_bytes = waiting_bytes - length(OLD.event) WHERE hook = OLD.hook;
END;

-- This shard's latest tries.
CREATE TABLE webhook_deliveries (
    id       INTEGER PRIMARY KEY,
    hook     TEXT NOT NULL,
    failed   INTEGER NOT NULL,
    delivery BLOB NOT NULL -- webhook.Delivery
) STRICT;
CREATE INDEX webhook_deliveries_by_hook ON webhook_deliveries (hook, failed);

-- Pending links: those of a burst of creates, until they are merged into the table links. They are in the order of creation, so
-- a new one only adds to the end. The columns are those of links, in the same order. No link is in both tables.
CREATE TABLE pending_links (
    alias      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    remove_at  INTEGER,
    displaced  INTEGER NOT NULL DEFAULT 0,
    owner      INTEGER,
    rules      BLOB,
    title      TEXT,
    tags       TEXT,
    strategy   TEXT,
    salt       TEXT,
    url        TEXT NOT NULL,
    PRIMARY KEY (created_at, alias)
) STRICT, WITHOUT ROWID;
CREATE INDEX pending_links_by_owner ON pending_links (owner, created_at, alias) WHERE owner IS NOT NULL;

-- Checksums. The file checksums.go says what each covers.

ALTER TABLE links ADD COLUMN checksum INTEGER; -- NULL: the link is of format 1, and the backfill has not reached it
ALTER TABLE pending_links ADD COLUMN checksum INTEGER;
ALTER TABLE domains ADD COLUMN checksum INTEGER; -- NULL: the default domain, as long as it has no settings

-- It has a row as long as links of format 1 lack their checksums. The row says how far in links they have been added.
CREATE TABLE checksum_backfill (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    alias TEXT NOT NULL
) STRICT;
INSERT INTO checksum_backfill SELECT 1, '' WHERE EXISTS (SELECT 1 FROM links);
