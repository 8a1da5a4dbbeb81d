-- One queue a destination. A row repeats what is needed to pick the next reports, so that a
-- damaged page of `records` cannot stop the queue.
CREATE TABLE queues (
    record_id INTEGER NOT NULL REFERENCES records (id),
    destination TEXT NOT NULL,
    route TEXT,
    simulated INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    refusal TEXT,
    PRIMARY KEY (record_id, destination)
) WITHOUT ROWID;

INSERT INTO queues
SELECT record_id, 'mes', route,
       CASE WHEN json_valid(body) THEN json_extract(body, '$.simulated') IS 1 ELSE 0 END,
       turn, refusal
FROM outbox JOIN records ON id = record_id;

DROP TABLE outbox;
ALTER TABLE queues RENAME TO outbox;
CREATE INDEX outbox_by_turn ON outbox (destination, refusal, turn);

-- Deliveries made under schema 1 stay in records.delivered_ms: moving them would read years of
-- records while the line waits.
CREATE TABLE deliveries (
    record_id INTEGER NOT NULL REFERENCES records (id),
    destination TEXT NOT NULL,
    delivered_ms INTEGER NOT NULL,
    PRIMARY KEY (record_id, destination)
) WITHOUT ROWID;
