// Random PostgreSQL queries over the tables of tests/cases/cube-sql.
import { seeded } from "../support/chain.ts";
import { range } from "../support/data.ts";

/** For each type, its leaves and its forms. A form's `<type>` is another expression. */
const GRAMMAR: Record<string, [string[], string[]]> = {
  int: [
    ["id", "f.k", "0", "3", "(-2)", "NULL::int"],
    [
      "(<int> + <int>)",
      "(<int> * <int>)",
      "(<int> % nullif(<int>, 0))",
      "abs(<int>)",
      "length(<text>)",
      "strpos(<text>, <text>)",
      "<exact>::int",
      "<float>::int",
      "(<date> - <date>)",
      "extract(dow FROM <time>)::int",
      "extract(week FROM <date>)::int",
    ],
  ],
  exact: [
    ["price", "ratio", "2.50", "0.001", "(-7.5)", "<int>::numeric"],
    [
      "(<exact> - <exact>)",
      "(<exact> * <exact>)",
      "round(<exact> / nullif(<exact>, 0), 6)",
      "round(<exact>, 1)",
      "trunc(<exact>)",
      "ceil(<exact>)",
      "<exact>::numeric(20, 1)",
      "(<exact> % 3)",
      "extract(epoch FROM <time> - <time>)",
    ],
  ],
  float: [
    ["x", "0.5::float8", "<exact>::float8"],
    [
      "(<float> * <int>)",
      "(<float> / 4)",
      "round(<float>)",
      "floor(<float>)",
      "sqrt(abs(<float>))",
    ],
  ],
  text: [
    ["name", "city", "'a'", "''", "'Ü%'"],
    [
      "(<text> || <text>)",
      "upper(<text>)",
      "lower(<text>)",
      "substr(<text>, <int>, 2)",
      "left(<text>, <int>)",
      "right(<text>, <int>)",
      "trim(<text>)",
      "replace(<text>, <text>, 'é')",
      "<int>::text",
      "concat(<text>, <date>)",
      "to_char(<time>, 'YYYY-MM-DD HH24')",
    ],
  ],
  date: [
    ["day", "DATE '2024-12-31'"],
    ["(<date> + <int>)", "<time>::date", "date_trunc('week', <date>)::date"],
  ],
  time: [
    ["at", "instant", "<date>::timestamp"],
    [
      "(<time> + INTERVAL '1 month')",
      "(<time> - <int> * INTERVAL '1 day')",
      "(<time> + INTERVAL '90 minutes')",
      "date_trunc('quarter', <time>)",
      "date_trunc('hour', <time>)",
      "(<time> AT TIME ZONE 'America/New_York')",
    ],
  ],
  bool: [
    ["ok", "(f.k > 0)"],
    [
      "(<int> < <exact>)",
      "(<text> >= <text>)",
      "(<time> <= <date>)",
      "(<float> > <int>)",
      "(<text> LIKE '%a_%')",
      "(<bool> AND <bool>)",
      "(<bool> OR <bool>)",
      "(NOT <bool>)",
      "(<int> IN (1, <int>, 3))",
      "(<int> NOT IN (0, 2))",
      "(<int> NOT IN (SELECT k FROM @g))",
      "(<exact> IS NULL)",
      "(<int> IS DISTINCT FROM <int>)",
      "(<exact> BETWEEN 0 AND <int>)",
    ],
  ],
};
const FOR_ANY_TYPE = [
  "CASE WHEN <bool> THEN <T> END",
  "CASE WHEN <bool> THEN <T> ELSE <T> END",
  "coalesce(<T>, <T>)",
  "nullif(<T>, <T>)",
  "greatest(<T>, <T>)",
];
const AGGREGATES = [
  "count(<any>)",
  "sum(<int>)",
  "sum(<exact>) FILTER (WHERE <bool>)",
  "avg(<exact>)",
  "avg(<int>)",
  "min(<text>)",
  "max(<time>)",
  "min(<float>)",
  "bool_or(<bool>)",
];
const FRAMES = ["", "ROWS 1 PRECEDING", "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"];
const JOINS = ["", "", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"];

export function randomQueries(seed: number, count: number) {
  const random = seeded(seed);
  const pick = <Item>(items: Item[]) => items[random(items.length)];
  const fill = (form: string, depth = 2): string =>
    form.replace(/<(\w+)>/g, (_, type) =>
      expression(type === "any" ? pick(Object.keys(GRAMMAR)) : type, depth),
    );
  function expression(type: string, depth: number) {
    const [leaves, forms] = GRAMMAR[type];
    if (depth <= 0 || random(5) === 0) return fill(pick(leaves), 0);
    return fill(
      random(4) === 0 ? pick(FOR_ANY_TYPE).replaceAll("<T>", `<${type}>`) : pick(forms),
      depth - 1,
    );
  }
  const list = (item: () => string) => range(3).map(item).join(", ");
  const order = () =>
    `${fill("(<int> + 0)", 1)} ${pick(["", "DESC", "NULLS FIRST", "DESC NULLS LAST"])}, id, label`;
  const shapes = [
    (from: string) =>
      `SELECT id, label, ${list(() => fill("<any>", 3))} ${from} ORDER BY ${order()} LIMIT 9`,
    (from: string) =>
      `SELECT ${list(() => fill(pick(AGGREGATES)))}, ${fill("count(DISTINCT <any>)")} ${from}`,
    (from: string) =>
      `SELECT ${fill("<any>")}, ${list(() => fill(pick(AGGREGATES)))} ${from} GROUP BY ${pick(["1", "ROLLUP (1)"])}`,
    (from: string) =>
      `SELECT id, label, ${list(() => `${fill(pick([...AGGREGATES, "lag(<any>)", "first_value(<any>)", "rank()"]))} OVER (PARTITION BY ${fill("<bool>", 1)} ORDER BY ${order()} ${pick(FRAMES)})`)} ${from}`,
    (from: string) =>
      `SELECT ${fill("<int>, <text>")} ${from} ${pick(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])} SELECT ${fill("<exact>, <text>")} FROM @f`,
  ];
  return range(count).map(() => {
    const join = pick(JOINS);
    const tables = join ? `@f ${join} @g ON f.k = g.k` : "@f, (SELECT 'only' AS label) g";
    return pick(shapes)(`FROM ${tables}${random(2) ? ` WHERE ${fill("<bool>")}` : ""}`);
  });
}
