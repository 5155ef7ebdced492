// access_policy, SECURITY_CONTEXT and COMPILE_CONTEXT.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { serveTeam } from "../policy/support.ts";
import { CASES } from "../support/metrics.ts";
import { Sandbox } from "../support/sandbox.ts";
import {
  DATA,
  PROJECT,
  refusalOf,
  rowsOf,
  serveProject,
  serveToTokens,
  shopModel,
  TOTAL,
} from "./cube_project.ts";

const POLICIES = `access_policy:
  - group: finance
    member_level: {includes: "*"}
  - group: sales
    member_level: {excludes: [cost]}
    row_level:
      filters: [{member: region, operator: equals, values: "{ securityContext.regions }"}]
  - groups: [audit]
    conditions: [{if: "{ securityContext.user.is_trained and not securityContext.is_suspended }"}]
    member_level: {includes: [cost, status]}
    row_level:
      filters:
        - or:
          - {member: status, operator: equals, values: [test]}
          - {member: id, operator: equals, values: ["{ userAttributes.order }"]}`;
const COST = { measures: ["orders.cost"] };
const AUDITOR = { user: { is_trained: true }, order: 3 };

test("each caller gets the rows that Cube gives, and is refused what Cube refuses", async (t) => {
  const folder = path.join(CASES, "cube-rules");
  const { as } = await serveToTokens(t, {}, { ASSAY_MODELS: path.join(folder, "model") });
  for (const line of fs.readFileSync(path.join(folder, "cases.jsonl"), "utf8").trim().split("\n")) {
    const { claims, query, rows } = JSON.parse(line);
    const order = (query.dimensions ?? []).map((name: string) => [name, "asc"]);
    if (rows) assert.deepEqual(await rowsOf(as("u", claims), { ...query, order }), rows, line);
    else
      assert.match(await refusalOf(as("u", claims), query), /There is no|does not let you/, line);
  }
});

test("what a policy withholds is not listed, filtered on, or read from stored rows", async (t) => {
  const { as } = await serveToTokens(t, {
    "model/shop.yml": shopModel({ orders: POLICIES }),
    "model/board.yml": `views:
  - name: board
    cubes: [{join_path: orders, includes: [cost]}]
    measures: [{name: doubled, type: number, sql: "2 * {cost}"}]
    access_policy: [{group: "*", member_level: {excludes: [cost]}}]`,
  });
  assert.deepEqual(await rowsOf(as("f", { groups: ["Finance"] }), COST), [[10]]);
  assert.match(await refusalOf(as("nobody")), /There is no measure orders\.total/);

  const sales = as("s", { groups: ["sales"], regions: ["EMEA"] });
  const costly = { ...TOTAL, filters: [{ member: "orders.cost", operator: "gt", values: [1] }] };
  for (const query of [costly, { measures: ["board.doubled"] }])
    assert.match(await refusalOf(sales, query), /There is no me/);
  const listed = JSON.stringify(
    await sales.call("search_model", { question: "orders total cost" }),
  );
  assert.match(listed, /orders\.total/);
  assert.doesNotMatch(listed, /orders\.(cost|profit)/);
  for (const regions of [undefined, []])
    assert.match(
      await refusalOf(as("s", { groups: ["sales"], regions })),
      /needs a value that your security context lacks/,
    );
  assert.deepEqual(await rowsOf(as("a", { groups: ["audit"], ...AUDITOR }), COST), [[5]]);
  assert.match(await refusalOf(as("a", { groups: ["audit"], order: 3 }), COST), /There is no/);

  const both = as("b", { groups: ["sales", "audit"], regions: ["EMEA"], ...AUDITOR });
  const ids = await both.call("run_query", { query: { dimensions: ["orders.status"] } });
  const stored = await both.call("get_result", { result_id: ids.result_id });
  assert.deepEqual([stored.rows, stored.rules], [[["paid"], ["test"]], ["access_policy"]]);
  const demoted = await as("b", { groups: ["sales"], regions: ["EMEA"] }).failure("get_result", {
    result_id: ids.result_id,
  });
  assert.equal(demoted.code, "NOT_ALLOWED");
});

test("no join, sub-query, window or time shift gets round a row filter", async (t) => {
  const only = (filter: string) =>
    `access_policy: [{group: "*", row_level: {filters: [${filter}]}}]`;
  const { server, change } = await serveProject(t, {
    "model/shop.yml": shopModel({ users: only("{member: name, operator: equals, values: [Ann]}") }),
  });
  assert.deepEqual(await rowsOf(server), [[537]]);
  assert.deepEqual(await rowsOf(server, { ...TOTAL, dimensions: ["countries.code"] }), [
    ["FR", 510],
  ]);

  change({
    "model/shop.yml": shopModel({
      orders: only("{member: at, operator: afterOrOnDate, values: ['2024-02-01']}"),
    }),
    "model/buyers.yml": `cubes:
  - name: buyers
    sql_table: users
    joins: [{name: orders, relationship: one_to_many, sql: "{CUBE}.id = {orders}.user_id"}]
    dimensions:
      - {name: id, sql: id, type: number, primary_key: true}
      - {name: spent, sql: "{orders.total}", type: number, sub_query: true}`,
  });
  const timeDimensions = [
    { dimension: "orders.at", granularity: "month", dateRange: ["2024-02-01", "2024-02-29"] },
  ];
  assert.deepEqual(await rowsOf(server, { measures: ["orders.so_far"], timeDimensions }), [
    ["2024-02-01T00:00:00", 20],
  ]);
  const months = [
    { dimension: "orders.at", granularity: "month", dateRange: ["2024-02-01", "2024-03-31"] },
  ];
  assert.deepEqual(
    await rowsOf(server, { measures: ["orders.total", "orders.before"], timeDimensions: months }),
    [
      ["2024-02-01T00:00:00", 20, null],
      ["2024-03-01T00:00:00", 7, 20],
    ],
  );
  assert.match(
    await refusalOf(server, { dimensions: ["buyers.spent"] }),
    /sub_query dimension spent/,
  );
});

test("a policy that cannot be mapped refuses its cube and those that extend it", async (t) => {
  const { server, change } = await serveProject(t, {
    "model/shop.yml": shopModel(),
    "model/copy.yml": "cubes: [{name: copy, extends: orders}]",
  });
  for (const [policy, cause] of [
    [
      "{group: other, member_level: {includes: [id]}, member_masking: {includes: '*'}}",
      /member_masking/,
    ],
    ["{group: '*', conditions: [{if: '{ securityContext.level > 3 }'}]}", /cannot evaluate/],
    ["{group: '*', member_level: {excludes: [cots]}}", /names cots/],
    ["{group: '*', row_level: {filter: []}}", /has filter,/],
    [
      "{group: '*', row_level: {filters: [{member: id, operator: like, values: [1]}]}}",
      /no operator "like"/,
    ],
    ["{member_level: {includes: '*'}}", /needs group, groups or role/],
  ] as const) {
    change({ "model/shop.yml": shopModel({ orders: `access_policy: [${policy}]` }) });
    for (const name of ["orders.total", "copy.total"])
      assert.match(await refusalOf(server, { measures: [name] }), cause);
    assert.deepEqual(await rowsOf(server, { dimensions: ["countries.code"] }), [["FR"], ["JP"]]);
  }
});

test("roles, groups and attributes come from assay's policy", async (t) => {
  const project = new Sandbox(t);
  project.write(
    { "model/shop.yml": shopModel({ orders: `${POLICIES}\n  - {role: admin}` }) },
    project.work,
  );
  const policy = `groups: {sales: ["token:ann", "token:bo"]}
security_context: {regions: list}
attributes: {"token:ann": {regions: [EMEA, APAC]}}`;
  const { callers, admin, setPolicy } = await serveTeam(
    t,
    DATA,
    policy,
    { ann: "viewer", bo: "viewer" },
    { ASSAY_MODELS: `${project.work}/model` },
  );
  assert.deepEqual(await rowsOf(admin), [[537]]);
  assert.deepEqual(await rowsOf(callers.ann), [[530]]);
  assert.match(await refusalOf(callers.bo), /security context lacks/);
  setPolicy(`${policy}\nrules: [{to: [viewer], table: orders, rows: "status = 'paid'"}]`);
  assert.deepEqual(await rowsOf(callers.ann), [[30]]);

  const rewrite =
    "exports.queryRewrite = (query, { securityContext }) => { throw securityContext; };";
  project.write({ "cube.js": rewrite }, project.work);
  setPolicy(`groups: {sales: ["token:ann"]}
security_context: {level: number, is_boss: boolean, desk: text}
attributes: {sales: {level: 2, is_boss: false, desk: 7}}`);
  const told = await refusalOf(callers.ann, { dimensions: ["countries.code"] });
  assert.deepEqual(JSON.parse(told.slice(told.indexOf("{"), told.indexOf("}") + 1)), {
    level: 2,
    is_boss: false,
    desk: "7",
    groups: ["sales"],
    role: "viewer",
    caller: "token:ann",
    caller_name: "ann",
  });
});

test("in JavaScript, conditions are any expression, and cube.js may give the groups", async (t) => {
  const { as } = await serveToTokens(t, {
    "cube.js": `exports.jwt = { claimsNamespace: 'shop' };
exports.contextToGroups = async ({ securityContext }) => securityContext.teams;`,
    "model/orders.js": `cube('orders', {
  sqlTable: 'orders',
  dimensions: { region: { sql: 'region', type: 'string' } },
  measures: { total: { sql: 'amount', type: 'sum' } },
  accessPolicy: [
    { group: 'admin' },
    { group: 'Sales', conditions: [{ if: securityContext.user.level > 3 }],
      rowLevel: { filters: [{ member: CUBE.region, operator: 'equals', values: [securityContext.region] }] } },
  ],
});`,
  });
  const shop = { teams: ["Sales"], user: { level: 4 }, region: "APAC" };
  assert.deepEqual(await rowsOf(as("a", { shop })), [[20]]);
  assert.deepEqual(await rowsOf(as("a", { shop: { ...shop, region: "{ True }" } })), [[null]]);
  for (const lack of [
    { user: { level: 3 } },
    { user: undefined },
    { region: undefined },
    { teams: [] },
  ])
    assert.match(
      await refusalOf(as("a", { groups: ["admin"], shop: { ...shop, ...lack } })),
      /There is no/,
    );
});

for (const [language, file, model] of [
  [
    "YAML",
    "model/shop.yml",
    (where: string) => shopModel({ from: `sql: |\n  SELECT * FROM orders WHERE ${where}` }),
  ],
  [
    "JavaScript",
    "model/orders.js",
    (where: string) =>
      `cube('orders', { sql: \`SELECT * FROM orders WHERE ${where
        .replace(/lambda v: f"(.*)"/, "(v) => `$1`")
        .replaceAll("{", "${")}\`, measures: { total: { sql: 'amount', type: 'sum' } } });`,
  ],
] as const) {
  test(`SECURITY_CONTEXT in ${language} gives values, and never SQL`, async (t) => {
    const { as, box, change } = await serveToTokens(t, { [file]: model("true") });
    const total = async (claims: object) => (await rowsOf(as("u", claims)))[0][0];
    const use = (where: string) => change({ [file]: model(where) });

    use(
      "{SECURITY_CONTEXT.region.filter('region')} AND {SECURITY_CONTEXT.user.id.filter('user_id')}",
    );
    assert.equal(await total({}), 537);
    assert.equal(await total({ region: "O'Hare East" }), 7);
    assert.equal(await total({ region: ["EMEA", "APAC"], user: { id: 2 } }), 20);
    for (const claims of [
      { region: "x' OR ''='" },
      { region: "\\" },
      { region: [] },
      { user: { id: 0 } },
    ])
      assert.equal(await total(claims), null);

    use('{SECURITY_CONTEXT.region.requiredFilter(lambda v: f"region NOT IN ({v})")}');
    assert.equal(await total({ region: ["EMEA", "APAC"] }), 7);
    assert.match(await refusalOf(as("u")), /needs SECURITY_CONTEXT\.region/);
    assert.equal(box.run(["doctor"], { env: PROJECT }).status, 0);

    use("region = '{SECURITY_CONTEXT.region.unsafeValue()}'");
    assert.equal(await total({ region: "APAC" }), 20);
    assert.equal(await total({ region: "O'Hare East" }), 7);
    use("user_id = {COMPILE_CONTEXT.securityContext.id}");
    const { rows, result_id } = await as("u", { id: 2 }).call("run_query", { query: TOTAL });
    assert.deepEqual(rows, [[20]]);
    assert.equal(
      (await as("u", { id: 1 }).failure("get_result", { result_id })).code,
      "NOT_ALLOWED",
    );
    assert.deepEqual((await as("u", { id: 2, other: 1 }).call("get_result", { result_id })).rows, [
      [20],
    ]);
    for (const id of ["2 OR true", "2\u00A0OR\u00A0true"])
      assert.match(await refusalOf(as("u", { id })), /writes the caller's id into SQL/);
    for (const test of [
      "= {COMPILE_CONTEXT.securityContext.id}",
      "IN (0, {COMPILE_CONTEXT.securityContext.id})",
    ]) {
      use(`user_id ${test}`);
      assert.equal(await total({ id: "2" }), 20);
      assert.match(await refusalOf(as("u", { id: "user_id" })), /would name a column/);
    }
    use("{SECURITY_CONTEXT.region.filter('region')} OR region LIKE 'Far East%'");
    assert.equal(await total({ region: "Far East" }), null);
    use("region LIKE '%{SECURITY_CONTEXT.region}%'");
    assert.match(await refusalOf(as("u", { region: "EMEA" })), /within a string/);
  });
}

test("a template is rendered for each caller", async (t) => {
  const { as } = await serveToTokens(t, {
    "model/shop.yml": shopModel({
      from: "sql: SELECT * FROM orders WHERE region = '{{ COMPILE_CONTEXT.securityContext.region | safe }}'",
      users: "public: {{ COMPILE_CONTEXT.securityContext.team in ['hr'] }}",
    }),
  });
  const names = { dimensions: ["users.name"], limit: 1 };
  assert.deepEqual(await rowsOf(as("a", { region: "EMEA" })), [[510]]);
  assert.deepEqual(await rowsOf(as("b", { region: "APAC", team: "hr" }), names), [["Ann"]]);
  assert.match(await refusalOf(as("a", { region: "EMEA" }), names), /There is no dimension/);
  assert.match(
    await refusalOf(as("c", { region: "x' OR true #" })),
    /writes the caller's region into YAML/,
  );
});

test("a row filter holds on a cube that only add_group_by joins", async (t) => {
  const model = shopModel({
    users: `access_policy: [{group: "*", row_level: {filters: [{member: name, operator: equals, values: [Bo]}]}}]`,
  }).replace(
    "    measures:\n",
    `$&      - {name: best, sql: "{total}", type: max, multi_stage: true, add_group_by: [users.name]}\n`,
  );
  const { server } = await serveProject(t, { "model/shop.yml": model });
  assert.deepEqual(await rowsOf(server, { measures: ["orders.best"] }), [[20]]);
});

test("a script can compare a value of COMPILE_CONTEXT within its SQL", async (t) => {
  const { as } = await serveToTokens(t, {
    "model/orders.js": `cube("orders", {
      sql: \`SELECT * FROM orders WHERE \${COMPILE_CONTEXT.securityContext.team === "hr" ? "true" : "region = 'APAC'"}\`,
      measures: {count: {type: "count"}},
    });`,
  });
  const countOf = async (team: string) =>
    (await rowsOf(as(team, { team }), { measures: ["orders.count"] }))[0][0];
  assert.ok((await countOf("hr")) > (await countOf("sales")));
});

test("text that means false, or that stands for a missing claim, grants nothing", async (t) => {
  const script = (policy: string) => ({
    "model/orders.js": `cube('orders', { sqlTable: 'orders', dimensions: { region: { sql: 'region', type: 'string' } },
  measures: { total: { sql: 'amount', type: 'sum' } }, accessPolicy: [{ group: '*', ${policy} }] });`,
  });
  const yaml = (test: string) => ({
    "model/shop.yml": shopModel({
      orders: `access_policy: [{group: '*', conditions: [{if: "{ ${test} }"}]}]`,
    }),
  });
  for (const [files, granted, refused] of [
    [yaml("securityContext.x"), "true", "false"],
    [yaml("not securityContext.x"), false, "false"],
    [script("conditions: [{ if: `${securityContext.x}` }]"), true, undefined],
    [
      script(
        "rowLevel: { filters: [{ member: 'region', operator: 'notEquals', values: [`${securityContext.x}`] }] }",
      ),
      "Mars",
      undefined,
    ],
  ] as const) {
    const { as } = await serveToTokens(t, files);
    assert.deepEqual(await rowsOf(as("u", { x: granted })), [[537]]);
    assert.match(await refusalOf(as("u", { x: refused })), /There is no/);
  }
});

test("the query's time zone does not move a policy's filter", async (t) => {
  const { server } = await serveProject(t, {
    "model/shop.yml": shopModel({
      from: "sql: SELECT id, user_id, amount, cost, toDateTime(at, 'UTC') - 3600 AS at FROM orders",
      orders:
        "access_policy: [{group: '*', row_level: {filters: [{member: at, operator: afterOrOnDate, values: ['2024-02-10']}]}}]",
    }),
  });
  for (const timezone of ["UTC", "Asia/Tokyo"])
    assert.deepEqual(await rowsOf(server, { ...TOTAL, timezone }), [[7]]);
});
