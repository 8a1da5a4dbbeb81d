-- How far the service has followed the PLC's counter, as JSON. One row, which only it reads.
CREATE TABLE tire_count (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL
);
