-- Times are milliseconds since 1970, UTC. `body` is the whole record; the columns before it
-- repeat what is searched or counted.
CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    result_id TEXT NOT NULL UNIQUE,
    created_ms INTEGER NOT NULL,
    barcode TEXT NOT NULL,
    verdict TEXT NOT NULL,
    route TEXT,
    delivered_ms INTEGER,
    body TEXT NOT NULL
);
CREATE INDEX records_by_barcode ON records (barcode);
CREATE INDEX records_by_time ON records (created_ms);
CREATE INDEX records_on_the_way ON records (id) WHERE route IS NULL;

CREATE TABLE outbox (
    record_id INTEGER PRIMARY KEY REFERENCES records (id),
    turn INTEGER NOT NULL,
    refusal TEXT
);
CREATE INDEX outbox_by_turn ON outbox (turn) WHERE refusal IS NULL;
CREATE INDEX outbox_refused ON outbox (record_id) WHERE refusal IS NOT NULL;

CREATE TABLE alarms (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL,
    detail TEXT NOT NULL,
    raised_ms INTEGER NOT NULL,
    cleared_ms INTEGER,
    UNIQUE (raised_ms, code)
);
