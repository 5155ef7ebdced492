CREATE TABLE bills (
  id integer PRIMARY KEY,
  who text NOT NULL,
  amount integer NOT NULL,
  due date,
  sent_at timestamp NOT NULL
);
-- A copy of each payer for each day on which they were one.
CREATE TABLE payers (
  who text NOT NULL,
  copied date NOT NULL,
  city text NOT NULL
);
