-- The warehouse of docs/tutorials/first-metric.md. Its rows are made up.
CREATE SCHEMA shop;
CREATE TABLE shop.orders (
  id integer PRIMARY KEY,
  ordered_at timestamp NOT NULL,
  country text NOT NULL,
  status text NOT NULL,
  amount numeric(10, 2) NOT NULL
);
INSERT INTO shop.orders VALUES
  (1, '2025-01-07 09:30', 'France', 'paid', 120.00),
  (2, '2025-01-15 14:10', 'Spain', 'paid', 80.50),
  (3, '2025-01-28 18:45', 'France', 'refunded', 300.00),
  (4, '2025-02-03 11:00', 'Spain', 'paid', 45.25),
  (5, '2025-02-14 16:20', 'France', 'paid', 210.00),
  (6, '2025-02-21 10:05', 'Italy', 'paid', 99.75),
  (7, '2025-03-05 13:40', 'Italy', 'refunded', 60.00),
  (8, '2025-03-18 08:15', 'France', 'paid', 444.50);
ANALYZE shop.orders;
CREATE ROLE reader LOGIN PASSWORD 'secret';
GRANT USAGE ON SCHEMA shop TO reader;
GRANT SELECT ON ALL TABLES IN SCHEMA shop TO reader;
