-- Each run of the service, from the end of its warm-up to its last sign of life.
CREATE TABLE runs (
    started_ms INTEGER PRIMARY KEY,
    seen_ms INTEGER NOT NULL,
    stopped INTEGER NOT NULL DEFAULT 0
);
