CREATE TABLE host (
  authority_epoch INTEGER NOT NULL,
  -- The last message that the search index holds.
  indexed_through INTEGER NOT NULL
) STRICT;
INSERT INTO host VALUES (0, 0);

CREATE TABLE sessions (
  position      INTEGER PRIMARY KEY,
  id            TEXT NOT NULL UNIQUE,
  request_id    TEXT UNIQUE,
  request_hash  TEXT NOT NULL,
  -- The session whose subagent this is.
  owner_id      TEXT REFERENCES sessions (id) ON DELETE CASCADE,
  source        TEXT NOT NULL,
  project       TEXT NOT NULL,
  title         TEXT NOT NULL,
  hidden        INTEGER NOT NULL,
  started_at    REAL NOT NULL,
  active_at     REAL NOT NULL,
  revision      INTEGER NOT NULL,
  generation    INTEGER NOT NULL,
  message_count INTEGER NOT NULL,
  state         TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_owner ON sessions (owner_id) WHERE owner_id IS NOT NULL;
CREATE INDEX sessions_by_title ON sessions (title);
CREATE INDEX sessions_by_project ON sessions (project);

-- Apart from sessions, whose row is rewritten in every turn.
CREATE TABLE session_options (
  session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
  options    TEXT NOT NULL
) STRICT;

CREATE TABLE inputs (
  sequence   INTEGER PRIMARY KEY AUTOINCREMENT,
  id         TEXT NOT NULL UNIQUE,
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  input_id   TEXT NOT NULL,
  status     TEXT NOT NULL,
  outcome    TEXT NOT NULL,
  generation INTEGER NOT NULL,
  body       TEXT NOT NULL,
  result     TEXT NOT NULL,
  UNIQUE (session_id, input_id)
) STRICT;
CREATE INDEX inputs_pending ON inputs (session_id) WHERE status <> 'terminal';

CREATE TABLE messages (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  role       TEXT NOT NULL,
  content    TEXT NOT NULL,
  time       REAL NOT NULL,
  active     INTEGER NOT NULL DEFAULT 1,
  detail     TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_session ON messages (session_id);

-- Filled when someone searches, so that turns do not pay for it.
CREATE VIRTUAL TABLE search USING fts5 (content, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER messages_leave_search AFTER DELETE ON messages BEGIN
  DELETE FROM search WHERE rowid = old.id;
END;

-- Not tied to sessions, so that a repeated delete still gets its result.
CREATE TABLE mutations (
  session_id   TEXT NOT NULL,
  request_id   TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  result       TEXT NOT NULL,
  PRIMARY KEY (session_id, request_id)
) STRICT;

CREATE TABLE calls (
  id         INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  time       REAL NOT NULL,
  tool       TEXT NOT NULL,
  verdict    TEXT NOT NULL,
  outcome    TEXT NOT NULL,
  detail     TEXT NOT NULL
) STRICT;
CREATE INDEX calls_by_session ON calls (session_id);

-- A grant without a session holds for every session of its project.
CREATE TABLE grants (
  id         TEXT PRIMARY KEY,
  session_id TEXT REFERENCES sessions (id) ON DELETE CASCADE,
  project    TEXT NOT NULL,
  action     TEXT NOT NULL,
  reason     TEXT NOT NULL,
  target     TEXT NOT NULL,
  time       REAL NOT NULL
) STRICT;
CREATE INDEX grants_by_session ON grants (session_id);
