-- PostgreSQL. Load csv/<table>.csv with: COPY <table> FROM STDIN (FORMAT csv, HEADER true)
-- An unquoted empty field is NULL. All timestamps are UTC.
CREATE TABLE customers (
  id integer PRIMARY KEY,
  name text NOT NULL,
  country text,
  tier text NOT NULL,
  is_business boolean NOT NULL,
  age integer,
  credit_limit numeric(12,2),
  signed_up_at timestamp NOT NULL
);
CREATE TABLE products (
  id integer PRIMARY KEY,
  name text NOT NULL,
  category text,
  list_price numeric(12,2) NOT NULL,
  cost numeric(12,2)
);
CREATE TABLE orders (
  id integer PRIMARY KEY,
  customer_id integer,
  status text NOT NULL,
  channel text,
  amount numeric(12,2),
  discount numeric(12,2),
  created_at timestamp NOT NULL,
  shipped_at timestamp
);
CREATE TABLE line_items (
  id integer PRIMARY KEY,
  order_id integer NOT NULL,
  product_id integer,
  quantity integer NOT NULL,
  unit_price numeric(12,2) NOT NULL
);
CREATE TABLE payments (
  id integer PRIMARY KEY,
  order_id integer NOT NULL,
  method text,
  amount numeric(12,2) NOT NULL,
  is_refund boolean NOT NULL,
  paid_at timestamp NOT NULL
);
-- One row a day. period_start begins the day's 4-4-5 fiscal period; the last period is cut short.
CREATE TABLE calendar (
  date_day timestamp NOT NULL,
  period_start timestamp NOT NULL
);
-- A customer's plan from valid_from (included) to valid_to (excluded; NULL while current).
CREATE TABLE plan_history (
  customer_id integer NOT NULL,
  plan_name text NOT NULL,
  valid_from timestamp NOT NULL,
  valid_to timestamp
);
