// Types and set-ups in which an engine would, by itself, give another number.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCluster } from "../../servers/clickhouse.ts";
import { startPostgres } from "../../servers/postgres.ts";
import { serveModels } from "../support/metrics.ts";

const LONG = "a_name_that_is_longer_than_the_63_bytes_that_postgresql_keeps_of_one";
const MODEL = `cubes:
  - name: owners
    sql_table: owners
    joins:
      - { name: events, relationship: one_to_many, sql: "{CUBE.id} = {events}.owner_id" }
    measures:
      - { name: ids, sql: id, type: sum }
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: label, sql: "upper(note)", type: string }
      - { name: tagged, sql: "{CUBE}.tags[1] = 'x'", type: boolean }
      - { name: gap, sql: "(SELECT max(id) FROM owners) - id", type: number }
      - { name: code, sql: "CAST({CUBE}.id AS text)", type: string }
  - name: events
    sql_table: events
    joins:
      - { name: owners, relationship: many_to_one, sql: "{CUBE}.owner_id = {owners.id}" }
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true, public: true }
      - { name: note, sql: note, type: string }
      - { name: price, sql: price, type: number }
      - { name: is_dear, sql: "COALESCE(price, 99) > 10", type: boolean }
      - { name: float, sql: "CAST({price} AS double precision)", type: number }
      - { name: day, sql: day, type: time }
      - { name: at, sql: at, type: time }
    measures:
      - { name: count, type: count }
      - { name: total, sql: price, type: sum }
      - { name: day_before, sql: "{count}", type: number, multi_stage: true, time_shift: [{ time_dimension: at, interval: 1 day, type: prior }] }
      - { name: third, sql: "{total} / 3", type: number }
      - { name: ${LONG}_a, sql: price, type: min }
      - { name: ${LONG}_b, sql: price, type: max }
`;
const AWKWARD = ["a\\", "it's \\'", "100%", "{x:String}", "$1 ? --"];
// The second and the third lie on both sides of New York's change of clocks.
const EVENTS = [
  "1, 1, 19.99, '2024-03-09', '2024-03-10 04:30:00'",
  "2, 2, 0.01, '2024-03-10', '2024-03-10 05:00:00'",
  "3, 9, 1.00, '2024-03-10', '2024-03-11 03:59:59'",
  "4, 9, 1.00, '2024-03-11', '2024-03-11 04:00:00'",
  "5, 1, 0.00, '1969-12-31', '2024-03-11 04:00:00'",
];

const postgres = await startPostgres({
  timeZone: "Pacific/Auckland",
  settings: { standard_conforming_strings: "off" },
});
const cluster = await startCluster({ timeZone: "Pacific/Auckland" });
after(() => Promise.all([postgres.close(), cluster.close()]));
const events = EVENTS.map(
  (row, at) => `(${row}, '${AWKWARD[at].replaceAll("\\", "\\\\").replaceAll("'", "''")}')`,
);
await postgres.sql(`SET TimeZone = UTC;
  CREATE TABLE events (id int, owner_id int, price numeric(9, 2), day date, at timestamptz, note text); INSERT INTO events VALUES ${events.join()};
  CREATE TABLE owners (id int, note text, tags text[]); INSERT INTO owners VALUES (1, 'ann', '{x}'), (2, 'bo', '{y}');`);
// An event and its owner are on different shards.
for (const [at, shard] of cluster.shards.entries()) {
  for (const [table, columns, rows] of [
    [
      "events",
      "id Int32, owner_id Int32, price Decimal(9, 2), day Date32, at DateTime('UTC'), note LowCardinality(String)",
      events.filter((_, row) => row % 2 === at).join(),
    ],
    [
      "owners",
      "id Int32, note String, tags Array(String)",
      ["(2, 'bo', ['y'])", "(1, 'ann', ['x'])"][at],
    ],
  ]) {
    await shard.sql(`CREATE TABLE ${table}_part (${columns}) ENGINE = MergeTree ORDER BY id`);
    await shard.sql(`INSERT INTO ${table}_part VALUES ${rows}`);
    await shard.sql(
      `CREATE TABLE ${table} AS ${table}_part ENGINE = Distributed(pair, default, ${table}_part)`,
    );
  }
}

for (const [engine, url] of Object.entries({
  PostgreSQL: postgres.url(),
  "two ClickHouse shards": cluster.shards[0].url("reader"),
})) {
  test(`on ${engine}`, async (t) => {
    const server = await serveModels(t, { "m.yml": MODEL }, { ASSAY_URL: url });
    const rows = async (query: object) =>
      (await server.call("run_query", { query: { measures: ["events.count"], ...query } })).rows;
    const count = async (member: string, operator: string, values: unknown[], more = {}) =>
      (await rows({ filters: [{ member, operator, values }], ...more }))[0][0];

    await t.test(
      "a row without a match has NULL, and a bare column is its own cube's",
      async () => {
        assert.deepEqual(
          await rows({
            dimensions: ["owners.label", "owners.code"],
            order: { "owners.label": "asc" },
          }),
          [
            ["ANN", "1", 2],
            ["BO", "2", 1],
            [null, null, 2],
          ],
        );
        assert.deepEqual(
          await rows({ dimensions: ["owners.gap"], order: { "owners.gap": "asc" } }),
          [
            [0, 1],
            [1, 2],
            [null, 2],
          ],
        );
        assert.equal(await count("owners.tagged", "equals", [true]), 2);
      },
    );
    await t.test("a table that is reduced before its join keeps all its matches", async () => {
      const measures = ["owners.ids"];
      assert.deepEqual(await rows({ measures, dimensions: ["events.is_dear"] }), [
        [false, 3],
        [true, 1],
      ]);
      assert.equal(await count("events.price", "lt", [20], { measures }), 3);
      assert.deepEqual(await rows({ measures: ["events.count", "owners.ids"] }), [[5, 3]]);
    });
    await t.test("a filter's value is data", async () => {
      for (const value of AWKWARD) {
        assert.deepEqual(
          [
            await count("events.note", "equals", [value, "x"]),
            await count("events.note", "endsWith", [value]),
          ],
          [1, 1],
          value,
        );
      }
      assert.equal(await count("events.note", "contains", ["_", "' OR ''='"]), 0);
    });
    await t.test("decimals keep their value", async () => {
      assert.equal(await count("events.price", "equals", ["19.99", "0.01", "1.15", "7"]), 2);
      assert.equal(await count("events.price", "equals", ["19.991", "0.011", "1.001"]), 0);
      assert.equal(await count("events.id", "equals", ["1.5", "2.5", "3.5"]), 0);
      assert.equal(await count("events.float", "equals", ["19.99", "0.01", "1.15"]), 2);
      assert.equal(await count("events.price", "gte", ["19.990000000000000001"]), 0);
      const [[total, third]] = await rows({ measures: ["events.total", "events.third"] });
      assert.deepEqual([total, Number(third).toFixed(9)], ["22", "7.333333333"]);
      assert.deepEqual(
        await rows({
          measures: ["events.total", "events.count"],
          filters: [{ member: "events.price", operator: "lt", values: [0] }],
        }),
        [[null, 0]],
      );
    });
    await t.test(
      "a day is the query's, whatever the server's zone and the column's type",
      async () => {
        const timeDimensions = [
          { dimension: "events.at", granularity: "day", dateRange: ["2024-03-10"] },
        ];
        assert.deepEqual(await rows({ timeDimensions, timezone: "America/New_York" }), [
          ["2024-03-10T00:00:00", 2],
        ]);
        assert.deepEqual(
          await rows({
            timeDimensions: [
              { dimension: "events.day", granularity: "day", dateRange: ["2024-03-10"] },
            ],
          }),
          [["2024-03-10T00:00:00", 2]],
        );
        assert.deepEqual(
          await rows({
            measures: ["events.day_before"],
            timeDimensions,
            timezone: "America/New_York",
          }),
          [["2024-03-10T00:00:00", 1]],
        );
        assert.equal(await count("events.day", "beforeDate", ["1970-01-01"]), 1);
        assert.equal(await count("events.day", "afterDate", ["2024-03-10T00:00:01"]), 1);
      },
    );
    await t.test("long names stay whole and apart", async () => {
      const measures = [`events.${LONG}_a`, `events.${LONG}_b`];
      const { columns, rows: values } = await server.call("run_query", { query: { measures } });
      assert.deepEqual([columns, values], [measures, [["0", "19.99"]]]);
    });
  });
}
