// Which queries, and whose, a rollup may answer.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startPostgres } from "../../servers/postgres.ts";
import { startHook } from "../hook/support.ts";
import { writePolicy } from "../policy/support.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { ask, DAILY, during, FILES, modelWith, open, REVENUE, whyNot } from "./support.ts";

const BY_CITY = { name: "cities", measures: ["revenue"], dimensions: ["shops.city"] };

test("a distinct count, a cut day and another zone need the rollup's own groups", async (t) => {
  const { box, env } = open(t, modelWith([{ ...DAILY, measures: ["revenue", "sellers"] }]));
  const server = await box.serve(env);
  await server.call("refresh_rollup");
  const sellers = { measures: ["sales.sellers"], dimensions: ["sales.item"] };
  const days = [{ dimension: "sales.sold_at", granularity: "day" }];
  assert.deepEqual(await ask(server, sellers), [2, "source"]);
  assert.match(await whyNot(server, sellers), /cannot be added up/);
  assert.deepEqual(await ask(server, { ...sellers, timeDimensions: days }), [1, "sales.daily"]);

  const february = during("2024-02-01", "2024-02-29");
  assert.deepEqual(await ask(server, february), [20, "sales.daily"]);
  assert.deepEqual(await ask(server, { ...february, timezone: "Europe/Paris" }), [30, "source"]);
  assert.deepEqual(await ask(server, { ...REVENUE, timezone: "Europe/Paris" }), [
    100,
    "sales.daily",
  ]);
  assert.deepEqual(await ask(server, during("2024-01-31T23:45:00", "2024-02-29")), [20, "source"]);
});

test("a join that the query lacks is ignored only if it repeats no row", async (t) => {
  const { box, env } = open(t, modelWith([BY_CITY]));
  const server = await box.serve(env);
  await server.call("refresh_rollup");
  assert.deepEqual(await ask(server), [100, "sales.cities"]);
  box.write({ "shops.csv": `${FILES["shops.csv"]}2,Oslo,9\n` });
  await server.call("refresh_rollup");
  assert.deepEqual(await ask(server), [100, "source"]);
  assert.match(await whyNot(server), /may repeat/);
});

test("a cube's SQL that follows the filters, or a window in a member, is not served", async (t) => {
  const sql = `SELECT *, count() OVER () AS n FROM sales WHERE {FILTER_PARAMS.sales.item.filter("item")}`;
  const measures = [
    { name: "revenue", sql: "n", type: "max" },
    { name: "share", sql: "sum(price) * 100 / sum(sum(price)) OVER ()", type: "number" },
  ];
  const rollup = { ...DAILY, measures: ["revenue", "share"] };
  const { box, env } = open(t, modelWith([rollup], { sql_table: undefined, sql, measures }));
  const server = await box.serve(env);
  const { remarks } = (await server.call("refresh_rollup")).rollups[0];
  assert.match(remarks.join(), /does not answer sales.share/);
  assert.deepEqual(await ask(server), [4, "sales.daily"]);
  const filters = [{ member: "sales.item", operator: "equals", values: ["tea"] }];
  assert.deepEqual(await ask(server, { ...REVENUE, filters }), [3, "source"]);
});

test("a caller gets a rollup only if the policy shows them what it was built from", async (t) => {
  const { box, env } = open(t, modelWith([DAILY]), { ASSAY_TOKEN: TOKEN });
  const rule = (name: string, more: object) => ({ to: [`token:${name}`], table: "sales", ...more });
  const settings = {
    ...env,
    ...writePolicy(box, {
      rules: [
        rule("rows", { rows: "shop_id = 1" }),
        rule("masked", { columns: { item: "mask" } }),
        rule("other", { columns: { shop_id: "mask" } }),
      ],
      limits: [{ to: ["token:small"], min_group_size: 2 }],
    }),
  };
  const tokens = ["free", "rows", "masked", "other", "small"].map((name) =>
    addToken(box, name, ["--role", "analyst"], settings),
  );
  const server = await HttpServer.start(box, settings);
  const [free, rows, masked, other, small] = tokens.map((token) => server.as(token));
  assert.equal((await free.failure("refresh_rollup")).code, "NOT_ALLOWED");
  await server.as().call("refresh_rollup");

  const byItem = { ...REVENUE, dimensions: ["sales.item"], order: { "sales.revenue": "asc" } };
  assert.deepEqual(await ask(free, byItem), [20, "sales.daily"]);
  assert.deepEqual(await ask(other, byItem), [20, "sales.daily"]);
  assert.deepEqual(await ask(rows), [30, "source"]);
  assert.deepEqual(await ask(masked, byItem), [100, "source"]);
  assert.deepEqual(await ask(small, byItem), [80, "source"]);
  assert.match(await whyNot(rows), /may not read/);
  assert.match(await whyNot(small), /min_group_size/);
});

test("the rules of a JavaScript project hold on its rollup, or pass it over", async (t) => {
  const { box, env } = open(t, "", { ASSAY_MODELS: "model", ASSAY_TOKEN: TOKEN });
  const project = {
    "model/sales.js": `const rows = COMPILE_CONTEXT.securityContext.caller_name === "own" ? "id = 1" : "true";
    cube("sales", {
      sql: \`SELECT * FROM sales WHERE \${rows}\`,
      dimensions: { item: { sql: "item", type: "string" }, shop: { sql: "shop_id", type: "number" } },
      measures: { revenue: { sql: "price", type: "sum" } },
      accessPolicy: [
        { group: "admin" },
        { group: "analyst" },
        { group: "viewer", rowLevel: { filters: [{ member: "item", operator: "equals", values: ["tea"] }] } },
      ],
      preAggregations: { items: { measures: [revenue], dimensions: [CUBE.item], refreshKey: { every: "0 0 29 2 *" } } },
    });`,
    "cube.js": `exports.queryRewrite = (query, { securityContext }) => {
      const filter = { cake: ["sales.item", "cake"], shop: ["sales.shop", "2"] }[securityContext.caller_name];
      if (filter) query.filters.push({ member: filter[0], operator: "equals", values: [filter[1]] });
      return query;
    };`,
  };
  box.write(project, box.work);
  const tokens = ["all", "cake", "shop", "own", "viewer"].map((name) =>
    addToken(box, name, ["--role", name === "viewer" ? name : "analyst"]),
  );
  const server = await HttpServer.start(box, env);
  await server.as().call("refresh_rollup", { name: "sales.items" });
  const answers = [];
  for (const token of tokens) answers.push(await ask(server.as(token)));
  assert.deepEqual(answers, [
    [100, "sales.items"],
    [20, "sales.items"],
    [70, "source"],
    [10, "source"],
    [80, "sales.items"],
  ]);
});

test("on PostgreSQL, roles, routings, enums and collations keep their meaning", async (t) => {
  const postgres = await startPostgres();
  t.after(() => postgres.close());
  await postgres.sql(`CREATE TYPE size AS ENUM ('small', 'large');
    CREATE TABLE sales (id int, item text COLLATE "en-x-icu", size size, price int);
    INSERT INTO sales VALUES (1, 'Tea', 'large', 10), (2, 'cake', 'small', 20), (3, 'éclair', 'small', 70);
    CREATE ROLE clerk; GRANT SELECT ON sales TO clerk; ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON sales USING (price < COALESCE(NULLIF(current_setting('app.most', true), '')::int, 50))`);
  const dimensions = ["item", "size"].map((name) => ({ name, sql: name, type: "string" }));
  const rollup = { name: "all", measures: ["revenue"], dimensions: ["item", "size"] };
  const hook = await startHook(t, ({ caller }) => ({
    allow: true,
    ...(caller.id === "token:routed" && { settings: { "app.most": "15" } }),
  }));
  const { box, env } = open(t, modelWith([rollup], { dimensions, joins: [] }), {
    ...hook.env,
    ASSAY_URL: postgres.url(),
    ASSAY_TOKEN: TOKEN,
  });
  const tokens = ["clerk", "routed"].map((name) =>
    addToken(box, name, ["--database-role", "clerk"]),
  );
  const server = await HttpServer.start(box, env);
  const [admin, clerk, routed] = [server.as(), ...tokens.map((token) => server.as(token))];
  await admin.call("refresh_rollup", { name: "sales.all" });
  for (const [member, values] of Object.entries({
    "sales.item": ["cake", "éclair", "Tea"],
    "sales.size": ["small", "large"],
  })) {
    const query = { ...REVENUE, dimensions: [member], order: { [member]: "asc" } };
    const { rows, rollup: used } = await admin.call("run_query", { query });
    assert.deepEqual([rows.map(([value]) => value), used?.name], [values, "sales.all"]);
  }

  assert.deepEqual(await ask(clerk), [30, "source"]);
  await admin.call("refresh_rollup", { name: "sales.all", database_role: "clerk" });
  assert.deepEqual(await ask(clerk), [30, "sales.all"]);
  assert.deepEqual(await ask(routed), [10, "source"]);
  assert.deepEqual(await ask(admin), [100, "sales.all"]);

  const moved = await box.serve({ ...env, ASSAY_SCRATCH_URL: postgres.url() });
  const { message } = await moved.failure("refresh_rollup", { name: "sales.all" });
  assert.match(message, /collation of its own/);
});
