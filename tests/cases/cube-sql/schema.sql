CREATE TYPE mood AS ENUM ('sad', 'ok', '$1 happy');
CREATE TABLE shop.f (id int, k smallint, big bigint, price numeric(12, 2), ratio numeric, x float8, r real, ok boolean,
  name text, city varchar(20), word text COLLATE "en-x-icu", code char(2), day date, at timestamp, instant timestamptz,
  mood mood, key uuid, doc jsonb, took interval, until date, "Mixed Case" int);
INSERT INTO shop.f VALUES
  (1, 1, 5000000000000000000, 10.10, 0.1, 2.5, 0.1, true, 'Zürich', 'a b', 'apple', 'CH', '2025-01-31', '2025-03-30 02:30', '2025-03-30 00:59:59.5Z', 'ok', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1}', '1 day', '9999-12-31', 1),
  (2, 1, 5000000000000000000, 19.95, 1.005, 3.5, 1.5, false, 'straße', ' padded ', 'Banana', 'DE', '2024-02-29', '2025-10-26 02:30', '2025-10-26 00:30Z', 'sad', NULL, '[]', '10 hours', '2025-01-01', 2),
  (3, 2, -7, -2.50, -12345.678901, -0.5, -2.25, NULL, 'ÉCOLE', '100%_x', 'Apple', 'US', '1969-12-31', '1950-06-15 23:59:59.999999', '1969-12-31 22:30Z', '$1 happy', '00000000-0000-0000-0000-000000000001', NULL, NULL, NULL, 3),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (5, 0, 0, 0, 0, 0, 0, true, '', 'a,b,,c', 'éclair', 'CH', '2021-01-03', '2021-01-03 00:00', '2024-12-31 23:30Z', 'ok', NULL, '1.0', '2 mons', '2030-06-01', 5),
  (6, 2, 42, 1234.56, 3, 1234.5678, 100, false, 'ΟΔΟΣ 12', 'back\slash', 'a-b', 'FR', '2025-12-29', '2024-02-29 12:00:01.25', '2025-10-26 01:30Z', NULL, NULL, NULL, NULL, '2025-01-01', 6),
  (7, -3, 9, 0.05, 0.000001, 19.99, 3.3, true, 'it''s 😀', 'a b', 'ab', 'US', '2025-03-30', '2025-06-10 03:15', '2025-06-10 03:15Z', 'sad', NULL, NULL, NULL, NULL, 7),
  (8, 1, 100, 100, 7.25, 100, 7, true, 'apple', 'Lyon', 'Zoo 9', 'DE', '2025-02-01', '2025-03-29 02:30', '2025-03-29 01:30Z', 'ok', NULL, NULL, NULL, NULL, 8);
CREATE TABLE shop.g (k int, label text, weight numeric(6, 3), y float8);
INSERT INTO shop.g VALUES (1, 'one', 1.5, 'NaN'), (2, 'two', 0.125, 1), (2, 'deux', NULL, 'Infinity'), (9, 'nine', 9, -1), (NULL, 'none', 0, NULL);
