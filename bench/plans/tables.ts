// A made-up shop of any size, with the same rows on both engines. Some keys match nothing.

export type EngineName = "ClickHouse" | "PostgreSQL";

interface Table {
  rows: number;
  /** For each column, its type in PostgreSQL and its value in row `n`. */
  columns: Record<string, [keyof typeof CLICKHOUSE_TYPES, string]>;
  indexed?: string;
}

const CLICKHOUSE_TYPES = {
  integer: "Int32",
  text: "Nullable(String)",
  "numeric(12, 2)": "Decimal(12, 2)",
  timestamp: "DateTime('UTC')",
};
const SECONDS = 730 * 86_400;

/** A number below `count` that looks random, and differs with `salt`. */
const below = (count: number, salt: number): string =>
  `((n * n % 1000003 * ${String(7919 * salt)} + n * 613) % 9999991 % ${String(count)})`;

const oneOf = (texts: string[], salt: number): string =>
  `CASE ${below(texts.length, salt)} ${texts
    .map((text, at) => `WHEN ${String(at)} THEN ${text ? `'${text}'` : "NULL"}`)
    .join(" ")} END`;

function tablesOf(orders: number, engine: EngineName): Record<string, Table> {
  const customers = orders / 20;
  const money = (salt: number): [keyof typeof CLICKHOUSE_TYPES, string] => [
    "numeric(12, 2)",
    `${below(2000, salt)} / 4.0`,
  ];
  const second = `floor(n * ${(SECONDS / orders).toFixed(3)})`;
  return {
    customers: {
      rows: customers,
      columns: {
        country: ["text", oneOf(["DE", "FR", "US", "GB", "NL", "ES", "IT", ""], 1)],
        tier: ["text", oneOf(["gold", "silver", "bronze"], 2)],
        credit_limit: money(3),
      },
    },
    products: { rows: 1000, columns: { category: ["text", "concat('category ', n % 12)"] } },
    orders: {
      rows: orders,
      columns: {
        customer_id: ["integer", `1 + ${below(customers + 100, 4)}`],
        status: ["text", oneOf(["open", "paid", "sent", "returned"], 5)],
        amount: money(6),
        created_at: [
          "timestamp",
          engine === "ClickHouse"
            ? `toDateTime('2023-01-01', 'UTC') + toInt32(${second})`
            : `timestamp '2023-01-01' + ${second} * interval '1 second'`,
        ],
      },
    },
    line_items: {
      rows: orders * 2,
      columns: {
        order_id: ["integer", `(n - n % 2) / 2 + ${below(5, 7)}`],
        product_id: ["integer", `1 + ${below(1010, 8)}`],
        quantity: ["integer", `1 + ${below(5, 9)}`],
      },
      indexed: "order_id",
    },
    payments: {
      rows: Math.min(orders, 200_000),
      columns: {
        order_id: ["integer", `n + ${below(3, 10)}`],
        method: ["text", oneOf(["card", "cash", "transfer", ""], 11)],
        paid: money(12),
      },
      indexed: "order_id",
    },
  };
}

/** The statements that make the tables, in place of any earlier ones. */
export function shopOf(orders: number, engine: EngineName): string[] {
  return Object.entries(tablesOf(orders, engine)).flatMap(([name, { rows, columns, indexed }]) => {
    const all = Object.entries<Table["columns"][string]>({ id: ["integer", "n"], ...columns });
    const values = all
      .map(([column, [type, value]]) => {
        return `CAST(${value} AS ${engine === "ClickHouse" ? CLICKHOUSE_TYPES[type] : type}) AS ${column}`;
      })
      .join(", ");
    const drop = `DROP TABLE IF EXISTS ${name}`;
    if (engine === "ClickHouse") {
      return [
        drop,
        `CREATE TABLE ${name} ENGINE = MergeTree ORDER BY id AS SELECT ${values} FROM (SELECT number AS n FROM numbers(1, ${String(rows)}))`,
        `OPTIMIZE TABLE ${name} FINAL`,
      ];
    }
    return [
      drop,
      `CREATE UNLOGGED TABLE ${name} AS SELECT ${values} FROM generate_series(1::bigint, ${String(rows)}) AS n`,
      `ALTER TABLE ${name} ADD PRIMARY KEY (id)`,
      ...(indexed ? [`CREATE INDEX ON ${name} (${indexed})`] : []),
      `VACUUM ANALYZE ${name}`,
    ];
  });
}
