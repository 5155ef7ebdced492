CREATE TABLE staff (
  id integer NOT NULL,
  email text NOT NULL,
  team text,
  site text NOT NULL,
  salary integer NOT NULL,
  bonus integer,
  hired date NOT NULL
);
