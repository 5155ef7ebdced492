-- Writes iceberg/marked with ClickHouse 26.7, since pyiceberg writes no files of deleted rows.
-- Run it in this folder.
SET allow_insert_into_iceberg = 1;
CREATE TABLE marked (id Int64) ENGINE = IcebergLocal('iceberg/marked/');
INSERT INTO marked VALUES (1), (2);
ALTER TABLE marked DELETE WHERE id = 1;
