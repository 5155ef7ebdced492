// cube.js and cube.py.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  PROJECT,
  projectWith,
  refusalOf,
  rowsOf,
  serveProject,
  serveToTokens,
  shopModel,
  TOTAL,
} from "./cube_project.ts";

const MODEL = { "model/shop.yml": shopModel() };
const rewriting = (body: string, parameters = "query") => ({
  "cube.js": `module.exports = {\n  queryRewrite: async (${parameters}) => {\n    ${body}\n    return query;\n  },\n};`,
});
const NO_TESTS = rewriting(
  "query.filters.push({ member: 'orders.status', operator: 'notEquals', values: ['test'] });",
);
const BY_REGION = rewriting(
  `if (!securityContext.region) throw new Error('No region');
    query.filters.push({ member: 'orders.region', operator: 'equals', values: [securityContext.region] });`,
  "query, { securityContext }",
);

test("queryRewrite holds for every tool, wherever ASSAY_MODELS points in the project", async (t) => {
  const { box, server } = await serveProject(
    t,
    { "model/cubes/shop.yml": shopModel(), ...NO_TESTS },
    { ASSAY_TOOLSETS: "all" },
  );
  const metrics = ["orders.total"];
  assert.deepEqual(await rowsOf(server), [[37]]);
  assert.deepEqual((await server.call("query_metrics", { metrics })).rows, [[37]]);
  assert.equal((await server.call("metric", { name: "orders.total" })).value, 37);
  assert.match((await server.call("explain_metric_query", { metrics })).compiled_sql, /'test'/);
  const counted = await server.call("run_query", {
    query: { dimensions: ["orders.status"], total: true },
  });
  assert.equal(counted.total, 1);
  for (const ASSAY_MODELS of [".", "model/", "model/cubes", "model/cubes/shop.yml"]) {
    const { stdout } = box.run(["call", "explain_metric_query", JSON.stringify({ metrics })], {
      env: { ASSAY_MODELS },
    });
    assert.match(stdout, /'test'/, ASSAY_MODELS);
  }
});

test("queryRewrite sees any tool's query in Cube's normal form, and may change each part", async (t) => {
  const { server, change } = await serveProject(t, {
    ...MODEL,
    ...rewriting("throw JSON.stringify(query);"),
  });
  const asked = {
    metrics: ["orders.total"],
    dimensions: ["metric_time__month", "orders.status"],
    filters: [{ field: "orders.total", op: ">", value: 8 }],
    start_time: "2024-01-01",
    end_time: "2024-02-29",
  };
  const { message } = await server.failure("query_metrics", asked);
  assert.deepEqual(JSON.parse(message.slice(message.indexOf("{"))), {
    measures: ["orders.total"],
    dimensions: ["orders.status"],
    segments: [],
    timeDimensions: [
      {
        dimension: "orders.at",
        granularity: "month",
        dateRange: ["2024-01-01T00:00:00.000", "2024-02-29T23:59:59.999"],
      },
    ],
    filters: [{ member: "orders.total", operator: "gt", values: ["8"] }],
    timezone: "UTC",
    limit: 10000,
  });
  change(
    rewriting(`query.measures.push('orders.cost'); query.dimensions = [];
    query.timeDimensions[0].granularity = 'year'; query.limit = Math.min(query.limit, 5);`),
  );
  const { rows, sql } = await server.call("query_metrics", asked);
  assert.deepEqual(rows, [["2024-01-01T00:00:00", 530, 6]]);
  assert.equal(sql.match(/LIMIT/g).length, 1);
  const unlike = [{ field: "orders.status", op: "not like", value: "te%" }];
  const open = await server.call("query_metrics", {
    metrics: ["orders.total"],
    filters: unlike,
    start_time: "2024-01-15",
  });
  assert.deepEqual(open.rows, [["2024-01-01T00:00:00", 27, 7]]);
});

test("a rolling window does not reach past a filter that queryRewrite adds", async (t) => {
  const { server } = await serveProject(t, {
    ...MODEL,
    ...rewriting(
      "query.filters.push({ member: 'orders.at', operator: 'afterOrOnDate', values: ['2024-02-01'] });",
    ),
  });
  const timeDimensions = [
    { dimension: "orders.at", granularity: "month", dateRange: ["2024-03-01", "2024-03-31"] },
  ];
  assert.deepEqual(await rowsOf(server, { measures: ["orders.so_far"], timeDimensions }), [
    ["2024-03-01T00:00:00", 27],
  ]);
});

test("nor past one that it puts in place of the caller's, though the two are alike", async (t) => {
  const since = { member: "orders.at", operator: "afterOrOnDate", values: ["2024-02-01"] };
  const query = { measures: ["orders.so_far"], dimensions: ["orders.at.year"], filters: [since] };
  for (const body of [
    `query.filters = [${JSON.stringify(since)}];`,
    `if (query.filters.length === 0) query.filters.push(${JSON.stringify(since)});`,
  ]) {
    const { server } = await serveProject(t, { ...MODEL, ...rewriting(body) });
    assert.deepEqual(await rowsOf(server, query), [["2024-01-01T00:00:00", 27]]);
  }
});

test("each caller's token is their security context, for queries and for stored rows", async (t) => {
  const { as, change } = await serveToTokens(t, { ...MODEL, ...BY_REGION });
  const [emea, apac] = [as("u-1", { region: "EMEA" }), as("u-2", { region: "APAC" })];
  const { rows, result_id } = await emea.call("run_query", { query: TOTAL });
  assert.deepEqual(rows, [[510]]);
  assert.deepEqual(await rowsOf(apac), [[20]]);
  assert.deepEqual(await rowsOf(as("u-3", { region: "O'Hare East" })), [[7]]);
  assert.match(await refusalOf(as("u-4")), /cube\.js:3: No region/);
  assert.match(await refusalOf(emea, { dimensions: ["orders.region"] }), /There is no dimension/);

  const read = { result_id };
  assert.deepEqual((await emea.call("get_result", read)).rows, [[510]]);
  const moved = await as("u-1", { region: "APAC" }).failure("get_result", read);
  assert.match(moved.message, /gives you other rows/);
  change(NO_TESTS);
  assert.match((await emea.failure("get_result", read)).message, /gives you other rows/);
});

test("rows from before a rewrite are withheld, and one that reads the clock keeps its own", async (t) => {
  const { server, change } = await serveProject(t, MODEL);
  const ask = async () => ({
    result_id: (await server.call("run_query", { query: TOTAL })).result_id,
  });
  const before = await ask();
  change(
    rewriting(
      "query.filters.push({ member: 'orders.at', operator: 'beforeDate', values: [new Date().toISOString()] });",
    ),
  );
  assert.equal((await server.failure("get_result", before)).code, "NOT_ALLOWED");
  assert.deepEqual((await server.call("get_result", await ask())).rows, [[537]]);
});

test("a report's link opens for its maker, and observations are kept from other tenants", async (t) => {
  const { as, server } = await serveToTokens(
    t,
    { ...MODEL, ...BY_REGION },
    { ASSAY_TOOLSETS: "all" },
  );
  const [emea, apac] = [
    as("u-1", { region: "EMEA", assay_role: "admin" }),
    as("u-2", { region: "APAC", assay_role: "admin" }),
  ];
  const name = "orders.total";
  await emea.call("materialize_metric", { name });
  assert.match(
    JSON.stringify(await as("u-3", { region: "EMEA" }).call("metric_history", { name })),
    /\b510\b/,
  );
  assert.doesNotMatch(JSON.stringify(await apac.call("metric_history", { name })), /"value":510/);

  const { result_id } = await emea.call("run_query", {
    query: { ...TOTAL, dimensions: ["orders.status"] },
  });
  const { chart_id } = await emea.call("generate_chart", {
    result_id,
    chart_type: "bar",
    x_field: "orders.status",
    y_field: name,
  });
  const report = await emea.call("generate_report", {
    title: "Takings",
    content_markdown: `{{chart:${chart_id}}}`,
  });
  const link = new URL(report.url);
  assert.equal((await server.fetch(link.pathname + link.search)).status, 200);
  assert.equal(
    (await as("u-1", { region: "APAC" }).failure("open_report", { report_ref: report.report_id }))
      .code,
    "NOT_ALLOWED",
  );
});

test("a cube.js that fails, in any way, lets no query through", async (t) => {
  const { server, change } = await serveProject(t, MODEL);
  assert.deepEqual(await rowsOf(server), [[537]]);
  const exporting = (options: string) => ({ "cube.js": `module.exports = { ${options} };` });
  for (const [files, cause] of [
    [{ "cube.js": "\nmodule.exports = {" }, /cube\.js:2: It is not valid JavaScript/],
    [
      { "cube.js": "module.exports = require('shared-config');" },
      /must export an object of options/,
    ],
    [exporting("queryRewrite() {}"), /did not return a query/],
    [exporting("queryRewite: (query) => query"), /sets queryRewite, which assay cannot honour/],
    [exporting("repositoryFactory: () => ({})"), /sets repositoryFactory/],
    [exporting("driverFactory: ({ securityContext }) => ({})"), /sets driverFactory/],
    [
      exporting("checkAuth() {}, queryRewrite: (query, { securityContext }) => query"),
      /sets checkAuth/,
    ],
    [exporting("contextToAppId({ securityContext }) { throw new Error('Who?'); }"), /Who\?/],
    [exporting("contextToApiScopes: () => ['meta']"), /does not give the scope data/],
    [rewriting("try { require('pg').query(); } catch {}"), /the package pg/],
    [
      rewriting(
        "query.filters.push({ member: 'orders.id', operator: 'equals', values: [undefined] });",
      ),
      /put undefined into the query/,
    ],
    [
      rewriting("query.filters.push({ member: 'orders.tenant', operator: 'set' });"),
      /queryRewrite.*no member orders\.tenant/,
    ],
    [rewriting("query.subqueryJoins = [];"), /no key subqueryJoins/],
    [rewriting("for (;;);"), /cube\.js was stopped: .*ran for more than 5 s/],
  ] as const) {
    change(files);
    assert.match(await refusalOf(server), cause);
  }
  change({
    "cube.js": `require('dotenv').config();
const { Pool } = require('pg');
const pool = new Pool();
module.exports = { checkAuth: () => pool.query(), driverFactory: (context) => context.dataSource, http: {} };`,
  });
  assert.deepEqual(await rowsOf(server), [[537]]);
});

test("a cube.py that rewrites queries stops them until the operator decides", async (t) => {
  const box = projectWith(t, {
    ...MODEL,
    "cube.py": "from cube import config\n# query_rewrite\nconfig.schema_path = 'model'",
  });
  const server = await box.serve(PROJECT);
  assert.deepEqual(await rowsOf(server), [[537]]);
  box.write(
    {
      "cube.py": "import rules.tenants",
      "rules/tenants.py": "@config('query_rewrite')\ndef rewrite(query, ctx): return query",
    },
    box.work,
  );
  assert.match(await refusalOf(server), /cube\.py sets query_rewrite.*ASSAY_CUBE_IGNORED_OPTIONS/);
  const { status, stdout } = box.run(["doctor"], { env: PROJECT });
  assert.equal(status, 1);
  assert.match(stdout, /FIX .*cube\.py sets query_rewrite/);
  const decided = await box.serve({ ...PROJECT, ASSAY_CUBE_IGNORED_OPTIONS: "query_rewrite" });
  assert.deepEqual(await rowsOf(decided), [[537]]);
});

test("what queryRewrite adds holds in a rolling window, and in the totals of a pivot", async (t) => {
  const since = { member: "orders.at", operator: "afterOrOnDate", values: ["2024-02-01"] };
  const { server } = await serveProject(
    t,
    {
      ...MODEL,
      ...rewriting(`if (query.measures[0] === 'orders.so_far' || query.dimensions.includes('users.name'))
        query.filters.push(${JSON.stringify(since)});`),
    },
    { ASSAY_TOOLSETS: "all" },
  );
  const query = { measures: ["orders.so_far"], dimensions: ["orders.at.year"], filters: [since] };
  assert.deepEqual(await rowsOf(server, query), [["2024-01-01T00:00:00", 27]]);
  const pivot = { metric: "orders.total", rows: "orders.status", cols: "users.name" };
  assert.equal((await server.call("pivot", pivot)).grand_total, 27);
});

test("a time_shift does not move a segment that queryRewrite adds", async (t) => {
  const { server } = await serveProject(t, {
    "model/shop.yml": shopModel({
      orders: `segments: [{name: recent, sql: "{at} >= '2024-02-01'"}]`,
    }),
    ...rewriting("query.segments = ['orders.recent'];"),
  });
  const timeDimensions = [
    { dimension: "orders.at", granularity: "month", dateRange: ["2024-02-01", "2024-03-31"] },
  ];
  for (const segments of [[], ["orders.recent"]]) {
    assert.deepEqual(
      await rowsOf(server, {
        measures: ["orders.total", "orders.before"],
        timeDimensions,
        segments,
      }),
      [
        ["2024-02-01T00:00:00", 20, null],
        ["2024-03-01T00:00:00", 7, 20],
      ],
    );
  }
});

test("a queryRewrite in the script that starts Cube stops the queries", async (t) => {
  const { server } = await serveProject(t, {
    ...MODEL,
    "index.js":
      "const Server = require('@cubejs-backend/server');\nnew Server({ queryRewrite: (query) => query }).listen();",
  });
  assert.match(await refusalOf(server), /index\.js starts Cube with a queryRewrite/);
});

test("a window reads past a date range that queryRewrite offers, and not past one that it enforces", async (t) => {
  const range = "['2024-02-01', '2024-12-31']";
  const march = [
    { dimension: "orders.at", granularity: "month", dateRange: ["2024-03-01", "2024-03-31"] },
  ];
  for (const [body, soFar] of [
    [`query.timeDimensions.push({ dimension: 'orders.at', dateRange: ${range} });`, 27],
    [
      "for (const { dateRange } of query.timeDimensions) if (dateRange[0] < '2024-02') dateRange[0] = '2024-02-01';",
      27,
    ],
    [`for (const time of query.timeDimensions) time.dateRange ??= ${range};`, 537],
    [
      "for (const { dateRange } of query.timeDimensions) dateRange[0] = dateRange[1].slice(0, 8) + '01';",
      537,
    ],
  ] as const) {
    const { server } = await serveProject(t, { ...MODEL, ...rewriting(body) });
    assert.deepEqual(
      await rowsOf(server, { measures: ["orders.so_far"], timeDimensions: march }),
      [["2024-03-01T00:00:00", soFar]],
      body,
    );
  }
});

test("a limit from queryRewrite cuts nothing unseen, and SQL's operators get Cube's names", async (t) => {
  const { server } = await serveProject(
    t,
    {
      ...MODEL,
      ...rewriting(
        "query.limit = 2; if (query.filters.some((each) => each.operator === 'notEquals')) throw new Error('No negation');",
      ),
    },
    { ASSAY_TOOLSETS: "all" },
  );
  const metrics = ["orders.total"];
  const cut = await server.call("query_metrics", { metrics, dimensions: ["users.name"] });
  assert.deepEqual([cut.rows.length, cut.truncated], [2, true]);
  assert.equal((await server.call("query_metrics", { metrics })).truncated, false);
  const pivot = { metric: metrics[0], rows: "users.name", cols: "orders.status" };
  assert.match((await server.failure("pivot", pivot)).message, /allows only 2 rows/);
  const filters = [{ field: "orders.status", op: "!=", value: "test" }];
  assert.match(
    (await server.failure("query_metrics", { metrics, filters })).message,
    /No negation/,
  );
});
