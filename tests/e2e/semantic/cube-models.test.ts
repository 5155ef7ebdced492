// Cube model files: what loads, what is refused, and what doctor says.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { SALES, salesModel, serveModels } from "../support/metrics.ts";

const REVENUE = { query: { measures: ["sales.revenue"] } };
const measure = (fields: string) => `      - { ${fields} }`;

test("a file that does not load names its line, and the last good model stays in service", async (t) => {
  const server = await serveModels(t, { "m.yml": salesModel() });
  const doubling = range(40).map((at) =>
    measure(`name: m${at}, type: number, sql: "{m${at + 1}} + {m${at + 1}}"`),
  );
  for (const [model, message] of [
    [salesModel("    - [unclosed"), /m\.yml:\d+: It is not valid YAML/],
    [
      salesModel("      - name: x\n        type: number\n        sql: {revenue}"),
      /m\.yml:22: sql must be text\. Put SQL that starts with \{ in quotes/,
    ],
    [
      salesModel(
        measure('name: a, type: number, sql: "{b}"') +
          "\n" +
          measure('name: b, type: number, sql: "{a}"'),
      ),
      /m\.yml:20: There is a cycle of references: sales.a -> sales.b -> sales.a/,
    ],
    [
      salesModel().replace(", primary_key: true", ""),
      /m\.yml:13: The cube shops is joined, so it needs a primary key/,
    ],
    [
      salesModel(measure('name: a, type: number, sql: "{revenu}"')),
      /m\.yml:20: .*\{revenu\}, which is not defined\. Nearest: revenue/,
    ],
    [salesModel(measure("name: item, type: count")), /Two members are named sales\.item/],
    [
      salesModel(measure('name: a, type: sum, sql: "price) FROM shops; --"')),
      /m\.yml:20: The SQL closes a bracket/,
    ],
    [
      salesModel(measure("name: a, type: total, sql: price")),
      /m\.yml:20: A measure's type must be count/,
    ],
    [
      salesModel("", "  - { name: a, extends: b }\n  - { name: b, extends: a }"),
      /cycle of extends/,
    ],
    [salesModel("{% if x %}"), /m\.yml:20: Its Jinja does not render/],
    [
      salesModel([...doubling, measure("name: m40, type: count")].join("\n")),
      /is more than 256 KiB of SQL/,
    ],
  ] as const) {
    assert.deepEqual((await server.call("run_query", REVENUE)).rows, [[10]]);
    server.rewrite({ "m.yml": model });
    const { rows, warnings } = await server.call("run_query", REVENUE);
    assert.deepEqual(rows, [[10]]);
    assert.match(warnings.join(), message);
    assert.match(warnings.join(), /The last good one is in use/);
  }
  server.rewrite({ "m.yml": salesModel().replace("type: sum, desc", "type: max, desc") });
  const reload = await server.background("reload_semantic_registry", {});
  assert.deepEqual([reload.changed, reload.error, reload.metric_count], [true, null, 2]);
  assert.deepEqual(
    await server.call("run_query", REVENUE).then(({ rows, warnings }) => [rows, warnings]),
    [[[4]], []],
  );
});

test("with no good model yet, metrics are unavailable and SQL still runs", async (t) => {
  const server = await serveModels(t, { "m.yml": "cubes: [" });
  const { code, message } = await server.failure("run_query", REVENUE);
  assert.deepEqual([code, message.split(":")[0]], ["UNAVAILABLE", "semantic_unavailable"]);
  assert.deepEqual(await server.rows("SELECT count() FROM sales"), [[3]]);
  assert.equal((await server.call("system_status")).healthy, false);
});

test("a file as editors save it loads like a clean one", async (t) => {
  const camel = salesModel()
    .replaceAll("sql_table", "sqlTable")
    .replaceAll("primary_key: true", "primaryKey: True")
    .replace("many_to_one", "belongsTo");
  const server = await serveModels(t, {
    "deep/er/M.YAML": "\uFEFF---\n" + camel.replaceAll("\n", "\r\n"),
    "empty.yml": "",
    "notes.md": "x",
  });
  assert.deepEqual(
    (await server.call("run_query", { query: { measures: ["sales.revenue", "shops.rent"] } })).rows,
    [[10, 300]],
  );
});

test("a cube that assay cannot support is refused by name, however the cube is reached", async (t) => {
  const guarded = salesModel(
    measure("name: urban, type: sum, sql: price, filters: [{ sql: \"{shops.city} = 'Gent'\" }]"),
    `  - { name: outlets, extends: shops }
  - { name: copy, sql: "SELECT * FROM {shops.sql()}", measures: [{ name: count, type: count }] }
views:
  - { name: v, cubes: [{ join_path: sales.shops, includes: [rent] }] }
  - { name: w, default_filters: [{ member: item }], cubes: [{ join_path: sales, includes: [revenue] }] }`,
  ).replace("sql_table: shops", "sql_table: shops\n    calendar: true");
  const server = await serveModels(t, { "m.yml": guarded });
  for (const query of [
    ...["shops.rent", "sales.urban", "outlets.rent", "copy.count", "v.rent", "w.revenue"].map(
      (name) => ({ measures: [name] }),
    ),
    { ...REVENUE.query, filters: [{ member: "shops.city", operator: "set" }] },
    { ...REVENUE.query, joinHints: [["sales", "shops"]] },
  ]) {
    const { code, message } = await server.failure("run_query", { query });
    assert.equal(code, "NOT_ALLOWED");
    assert.match(message, /m\.yml:\d+: \w+ uses (calendar|default_filters)/);
  }
  assert.deepEqual((await server.call("run_query", REVENUE)).rows, [[10]]);
  assert.equal(
    (await server.call("get_metric_details", { metric_name: "sales.urban" })).executable,
    false,
  );
});

test("other features that assay lacks, and plans that are not safe, are refused by name", async (t) => {
  const cases = {
    a: ["type: sum, sql: price, mask: 0", /uses mask/],
    b: [
      "type: sum, sql: price, filters: [{ sql: \"{SQL_UTILS.convertTz('id')}\" }]",
      /uses SQL_UTILS/,
    ],
    c: ['type: sum, sql: "{revenue} * price", multi_stage: true', /over both measures and rows/],
    d: [
      'type: number, sql: "{revenue}", filters: [{ sql: "true" }]',
      /uses filters on a calculated measure/,
    ],
    e: ["type: sum, sql: price, filter: []", /uses filter \(perhaps filters\)/],
    f: ['type: number, sql: "sum({CUBE}.price) / {shops.rent}"', /has no safe plan/],
  };
  const server = await serveModels(t, {
    "m.yml": salesModel(
      Object.entries(cases)
        .map(([name, [fields]]) => measure(`name: ${name}, ${fields}`))
        .join("\n"),
    ),
  });
  for (const [name, [, message]] of Object.entries(cases)) {
    assert.match(
      (await server.failure("run_query", { query: { measures: [`sales.${name}`] } })).message,
      message as RegExp,
    );
  }
});

test("what is not public cannot be named, found or suggested, but others may use it", async (t) => {
  const server = await serveModels(t, {
    "m.yml": salesModel(
      [
        measure("name: secret_margin, type: sum, sql: price, public: false"),
        measure('name: double, type: number, sql: "2 * {secret_margin}"'),
      ].join("\n"),
    ),
  });
  assert.deepEqual(
    (await server.call("run_query", { query: { measures: ["sales.double"] } })).rows,
    [[20]],
  );
  for (const query of [
    { measures: ["sales.secret_margin"] },
    { dimensions: ["sales.id"] },
    { ...REVENUE.query, filters: [{ member: "sales.secret_margin", operator: "set" }] },
  ]) {
    assert.equal((await server.failure("run_query", { query })).code, "NOT_FOUND");
  }
  for (const [tool, args] of Object.entries({
    search_model: { question: "sales margin" },
    discover_metrics: { query: "margin" },
    run_query: { query: { measures: ["sales.secret_margn"] } },
  })) {
    assert.doesNotMatch(JSON.stringify(await server.attempt(tool, args)), /secret_margin/);
  }
});

test("a time shift compares a period with the one before", async (t) => {
  const server = await serveModels(t, {
    "m.yml": salesModel(
      measure(
        'name: prior, type: number, sql: "{revenue}", multi_stage: true, time_shift: [{ time_dimension: sold_at, interval: 1 year, type: prior }]',
      ),
    ),
  });
  const timeDimensions = [
    { dimension: "sales.sold_at", granularity: "month", dateRange: ["2024-01-01", "2024-12-31"] },
  ];
  const { rows } = await server.call("run_query", {
    query: { measures: ["sales.revenue", "sales.prior"], timeDimensions },
  });
  assert.deepEqual(rows, [
    ["2024-03-01T00:00:00", 4, 2.5],
    ["2024-04-01T00:00:00", 3.5, null],
  ]);
  assert.match(
    (await server.failure("run_query", { query: { measures: ["sales.prior"] } })).message,
    /sales.prior shifts sales.sold_at, so the query must group by that dimension/,
  );
  assert.equal(server.doctor().status, 0);
});

test("doctor names the file and line of each definition that the warehouse refuses, once", async (t) => {
  const sound = await serveModels(t, { "m.yml": salesModel() });
  assert.match(sound.doctor().stdout, /Metrics: 2\. Its SQL fits the warehouse\./);
  assert.equal(sound.doctor().status, 0);
  const wrong = salesModel(
    [
      measure("name: tax, type: sum, sql: prize"),
      measure('name: twice, type: number, sql: "2 * {tax}"'),
    ].join("\n"),
    "  - { name: gone, sql_table: nowhere, measures: [{ name: count, type: count }] }",
  )
    .replace("sql: city", "sql: town")
    .replace(".shop_id", ".store_id");
  const { status, stdout } = (await serveModels(t, { "m.yml": wrong })).doctor();
  assert.equal(status, 1);
  assert.deepEqual(
    [...stdout.matchAll(/FIX .*m\.yml:(\d+): (\S+):/g)].map(([, line, name]) => `${line} ${name}`),
    ["6 city", "22 gone", "13 shops", "20 sales.tax"],
  );
  assert.match(stdout, /Nearest: price/);
  const twins = await serveModels(
    t,
    { "m.yml": salesModel() },
    {},
    { ...SALES, "shops.csv": SALES["shops.csv"] + "1,Riga,5\n" },
  );
  assert.match(
    twins.doctor().stdout,
    /m\.yml:5: The primary key of shops is NULL in a row, or the same in two/,
  );
});

test("FILTER_PARAMS refuses a filter that its function would get wrong", async (t) => {
  const where = [
    '{FILTER_PARAMS.sales.item.filter(lambda x: f"item = {x}")}',
    '{FILTER_PARAMS.sales.sold_at.filter(lambda x, y: f"toString(sold_at) < {y}")}',
  ].join(" AND ");
  const server = await serveModels(t, {
    "m.yml": salesModel(
      [
        measure("name: week, type: sum, sql: price, rolling_window: { trailing: 7 day }"),
        measure('name: odd, type: sum, sql: "{FILTER_PARAMS.sales.item}"'),
      ].join("\n"),
    ).replace("sql_table: sales", `sql: SELECT * FROM sales WHERE ${where.replaceAll(": ", ":")}`),
  });
  const filtered = (member: string, operator: string, ...values: string[]) => ({
    ...REVENUE.query,
    filters: [{ member: `sales.${member}`, operator, values }],
  });
  const tea = await server.call("run_query", { query: filtered("item", "equals", "tea") });
  assert.deepEqual(tea.rows, [[6]]);
  const timeDimensions = [{ dimension: "sales.sold_at", dateRange: ["2024-04-01", "2024-04-02"] }];
  for (const [query, message] of [
    [filtered("item", "equals", "tea", "cake"), /takes 1 of its values, not 2/],
    [filtered("item", "notEquals", "tea"), /takes no negated filter/],
    [filtered("sold_at", "afterDate", "2024-01-01"), /takes a date range/],
    [{ measures: ["sales.week"], timeDimensions }, /cannot follow a rolling window/],
    [{ measures: ["sales.odd"] }, /m\.yml:21: FILTER_PARAMS must be written as/],
  ] as const)
    assert.match((await server.failure("run_query", { query })).message, message);
});

test("an aggregate may take a calculated measure that has a value for each row", async (t) => {
  const server = await serveModels(t, {
    "m.yml": salesModel(
      [
        'name: doubled, type: sum, sql: "2 * {net}"',
        'name: net, type: number, sql: "price - {fee}"',
        'name: fee, type: number, sql: "{shops}.rent / 100"',
        'name: nested, type: sum, sql: "{share}"',
        'name: share, type: number, sql: "{revenue} / 2"',
        'name: looped, type: sum, sql: "{loop}"',
        'name: loop, type: number, sql: "{loop} + 1"',
      ]
        .map(measure)
        .join("\n"),
    ),
  });
  const of = (name: string) => ({ query: { measures: [`sales.${name}`] } });
  assert.deepEqual((await server.call("run_query", of("doubled"))).rows, [[12]]);
  for (const name of ["nested", "looped"])
    assert.match((await server.failure("run_query", of(name))).message, /refers to the measure/);
});
