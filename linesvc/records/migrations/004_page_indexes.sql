-- For the status page. records/history.py repeats both expressions exactly.

-- A barcode's last ten characters, backwards, so that a search by its end is a range.
CREATE INDEX records_by_tail ON records (upper(
    substr(barcode, -1, 1) || substr(barcode, -2, 1) || substr(barcode, -3, 1)
    || substr(barcode, -4, 1) || substr(barcode, -5, 1) || substr(barcode, -6, 1)
    || substr(barcode, -7, 1) || substr(barcode, -8, 1) || substr(barcode, -9, 1)
    || substr(barcode, -10, 1)
));

CREATE INDEX records_not_passed ON records (created_ms, verdict, route) WHERE verdict != 'PASS';
