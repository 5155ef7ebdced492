// A fault in a Cube model disables what it touches, and changes no number.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { salesModel, serveModels } from "../support/metrics.ts";
import type { Server } from "../support/server.ts";

const item = (fields: string) => `      - { ${fields} }`;
const ask = async (server: Server, query: object): Promise<unknown> =>
  (await server.call("run_query", { query })).rows;
const refusal = async (server: Server, query: object): Promise<string> =>
  (await server.failure("run_query", { query })).message;
const of = (measure: string) => ({ measures: [measure] });

test("a faulty member disables what refers to it, and doctor lists each fault once", async (t) => {
  const model = salesModel(
    [
      item("name: kind, type: total, sql: price"),
      item('name: on_kind, type: number, sql: "2 * {kind}"'),
      item('name: a, type: number, sql: "{b}"'),
      item('name: b, type: number, sql: "{a}"'),
      item("name: twin, type: sum, sql: price"),
      item("name: twin, type: max, sql: price"),
      item("name: tea, type: sum, sql: price, filters: [{ sql: \"{iten} = 'tea'\" }]"),
      item("name: keyed, type: sum, sql: price, sql: id"),
      item("type: count"),
      item("name: tax, type: sum, sql: prize"),
      "    segments:",
      item('name: dear, sql: "(price > 3"'),
    ].join("\n"),
  );
  const server = await serveModels(t, { "m.yml": model, "other.yml": "cubes: [" });
  const sound = await server.call("run_query", { query: of("sales.revenue") });
  assert.deepEqual([sound.rows, sound.warnings], [[[10]], []]);
  for (const [query, message] of [
    [of("sales.kind"), /m\.yml:20: A measure's type must be/],
    [of("sales.on_kind"), /m\.yml:20: A measure's type must be/],
    [of("sales.b"), /m\.yml:22: There is a cycle/],
    [of("sales.twin"), /m\.yml:25: Two members are named sales\.twin/],
    [of("sales.tea"), /m\.yml:26: sales\.tea refers to \{iten\}/],
    [of("sales.keyed"), /m\.yml:27: The key sql is given twice/],
    [{ ...of("sales.revenue"), segments: ["sales.dear"] }, /m\.yml:31: The SQL leaves a bracket/],
    [of("elsewhere.count"), /no measure elsewhere\.count.*other\.yml:1: It is not valid YAML/s],
  ] as const)
    assert.match(await refusal(server, query), message);
  const details = await server.call("get_metric_details", { metric_name: "sales.on_kind" });
  assert.equal(details.executable, false);
  assert.equal((await server.call("system_status")).healthy, false);

  const { status, stdout } = server.doctor();
  assert.equal(status, 1);
  assert.deepEqual(
    [...stdout.matchAll(/FIX .*?(\w+\.yml:\d+):/g)].map(([, place]) => place),
    [...[20, 22, 25, 26, 27, 28, 31].map((line) => `m.yml:${line}`), "other.yml:1", "m.yml:29"],
  );
  assert.match(stdout, /Nearest: item/);
});

// A sale is in a city by its shop, and in another by its till's depot.
const cube = (name: string, table: string, joins: string[] = [], rest = "") => `
  - name: ${name}
    sql_table: ${table}
    joins: [${joins.join(", ")}]
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }${rest}`;
const join = (name: string, column = "id", relationship = "many_to_one", target = name) =>
  `{ name: ${name}, relationship: ${relationship}, sql: "{CUBE}.${column} = {${target}}.id" }`;
const routes = (first: string, more = "") =>
  "cubes:" +
  cube(
    "sales",
    "sales",
    [first, join("tills")],
    "\n    measures: [{ name: revenue, sql: price, type: sum }]",
  ) +
  cube("tills", "sales", [join("depots")]) +
  cube("depots", "sales", [join("shops")]) +
  cube("shops", "shops", [], "\n      - { name: city, sql: city, type: string }") +
  more;
const BY_CITY = { ...of("sales.revenue"), dimensions: ["shops.city"] };
const LINK = cube("links", "sales", [join("shops", "shop_id")]);

for (const [name, files, message] of [
  [
    "a faulty join",
    { "m.yml": routes(join("shops", "shop_id", "many")) },
    /relationship must be one_to_one/,
  ],
  ["a slip in a join's name", { "m.yml": routes(join("shop", "shop_id")) }, /no cube shop to join/],
  [
    "a join whose name is not the cube in its SQL",
    { "m.yml": routes(join("outlets", "shop_id", "many_to_one", "shops")) },
    /no cube outlets to join/,
  ],
  [
    "two joins to one cube",
    { "m.yml": routes(`${join("shops", "shop_id")}, ${join("shops")}`) },
    /sales has two joins to shops/,
  ],
  [
    "a cube in a file that cannot be read",
    { "m.yml": routes(join("links")), "links.yml": `cubes:${LINK}\n - [` },
    /no cube links to join/,
  ],
  [
    "a cube whose parent cannot be read",
    {
      "m.yml": routes(join("heirs"), "\n  - { name: heirs, extends: links }"),
      "links.yml": `cubes:${LINK}\n - [`,
    },
    /no links to extend/,
  ],
  [
    "a cube that is defined twice",
    { "m.yml": routes(join("links"), cube("links", "sales") + LINK) },
    /links is defined twice/,
  ],
] as const) {
  test(`no query takes a longer way round ${name}`, async (t) => {
    const server = await serveModels(t, files);
    assert.match(await refusal(server, BY_CITY), message);
    assert.deepEqual(await ask(server, of("sales.revenue")), [[10]]);
    const theLongWay = [["sales", "tills", "depots", "shops"]];
    assert.deepEqual(await ask(server, { ...BY_CITY, joinHints: theLongWay }), [
      ["Lyon", 4],
      ["Oslo", 3.5],
      ["Gent", 2.5],
    ]);
  });
}

test("a join to a cube that is nowhere leaves the other joins in use", async (t) => {
  const server = await serveModels(t, { "m.yml": routes(join("weather")) });
  assert.deepEqual(await ask(server, { ...BY_CITY, limit: 1 }), [["Lyon", 4]]);
});

test("a fault in a key refuses what tells rows apart by it", async (t) => {
  const model = salesModel(item("name: count, type: count")).replace(
    "{ name: item, sql: item, type: string }",
    "{ name: item, sql: item, type: string, primary_key: yes }",
  );
  const server = await serveModels(t, { "m.yml": model });
  for (const query of [of("sales.count"), BY_CITY])
    assert.match(await refusal(server, query), /m\.yml:16: primary_key must be true or false/);
  assert.deepEqual(await ask(server, of("sales.revenue")), [[10]]);
});

test("a cube needs no key if a repeated row changes none of its measures", async (t) => {
  const model = salesModel()
    .replace(", primary_key: true", "")
    .replace("sql: rent, type: sum", "sql: rent, type: max");
  const server = await serveModels(t, { "m.yml": model });
  assert.deepEqual(await ask(server, { measures: ["sales.revenue", "shops.rent"] }), [[10, 200]]);
});

test("a faulty cube disables what extends it, selects from it or shows it", async (t) => {
  const model = salesModel(
    "",
    `  - { name: outlets, extends: shops }
  - { name: copy, sql: "SELECT * FROM {shops.sql()}", measures: [{ name: count, type: count }] }
views:
  - { name: v, cubes: [{ join_path: sales, includes: [revenue] }, { join_path: sales.shops, includes: [rent] }] }`,
  ).replace("sql_table: shops", "sql_table: shops\n    sql_table: stores");
  const server = await serveModels(t, { "m.yml": model });
  for (const query of [...["shops.rent", "outlets.rent", "copy.count", "v.rent"].map(of), BY_CITY])
    assert.match(await refusal(server, query), /m\.yml:4: The key sql_table is given twice/);
  assert.deepEqual(await ask(server, of("v.revenue")), [[10]]);
});

test("a view keeps the members that its faults do not touch", async (t) => {
  const model = salesModel(
    [
      item("name: urban, type: sum, sql: price, filters: [{ sql: \"{shops.city} = 'Gent'\" }]"),
      item("name: secret_gain, type: sum, sql: price, public: false"),
      "    hierarchies: [{ name: goods, levels: [item] }]",
    ].join("\n"),
    `views:
  - name: v
    cubes:
      - { join_path: sales, includes: [revenue, id, revenue, gain, goods, urban], excludes: [x] }
      - { join_path: sales.shops, includes: [id, city] }
  - name: w
    cubes:
      - { join_path: sales, includes: [revenue, urban] }
      - { join_path: sales.links.shops, includes: [city] }
  - name: x
    cubes:
      - { join_path: sales, includes: [urban] }
      - { join_path: sales.shops.regions, includes: [name] }`,
  );
  const server = await serveModels(t, { "m.yml": model });
  assert.deepEqual(
    await ask(server, {
      ...of("v.urban"),
      dimensions: ["v.item"],
      order: [["v.item", "desc"]],
      limit: 1,
    }),
    [["tea", 2.5]],
  );
  assert.deepEqual(await ask(server, of("v.revenue")), [[10]]);
  assert.deepEqual(await ask(server, of("w.revenue")), [[10]]);
  assert.match(await refusal(server, { dimensions: ["v.id"] }), /Two members are named v\.id/);
  const missing = await refusal(server, of("v.gain"));
  assert.match(missing, /m\.yml:26: The cube sales has no member gain/);
  assert.doesNotMatch(missing, /secret_gain/);
  for (const query of [{ dimensions: ["w.city"] }, of("w.urban")])
    assert.match(await refusal(server, query), /m\.yml:31: The join_path names links/);
  assert.match(await refusal(server, of("x.urban")), /m\.yml:35: The join_path names regions/);
});

test("a model that has faults still takes an edit that adds none", async (t) => {
  const faulty = salesModel(item("name: kind, type: total, sql: price"));
  const server = await serveModels(t, { "m.yml": faulty });
  assert.deepEqual(await ask(server, of("sales.revenue")), [[10]]);
  server.rewrite({ "m.yml": "# Moved.\n" + faulty.replace("type: sum, desc", "type: max, desc") });
  assert.deepEqual(await ask(server, of("sales.revenue")), [[4]]);
});

test("doctor lists every fault, however many there are", async (t) => {
  const faults = range(300).map((at) => item(`name: m${at}, type: sum, sql: "{nothing}"`));
  const server = await serveModels(t, { "m.yml": salesModel(faults.join("\n")) });
  assert.equal(server.doctor().stdout.match(/FIX .*m\.yml:\d+:/g)?.length, 300);
});
