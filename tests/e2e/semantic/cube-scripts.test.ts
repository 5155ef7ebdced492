// Cube models in JavaScript and Jinja.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { PROGRAM } from "../support/sandbox.ts";
import {
  PROJECT,
  projectWith,
  refusalOf,
  rowsOf,
  serveProject,
  shopModel,
} from "./cube_project.ts";

const sums = (name: string, sql: string) =>
  `cube('${name}', { sqlTable: 'orders', measures: { total: { type: 'sum', sql: ${sql} } } });`;
const totalOf = (name: string) => ({ measures: [`${name}.total`] });

test("JavaScript names members and cubes bare, extends them, and joins YAML's", async (t) => {
  const { server } = await serveProject(t, {
    "model/shop.yml": shopModel(),
    "model/Sales.js": `'use strict';
import { doubled } from './helpers';
const { PAID } = require('../constants');
const counted = cube({ measures: { count: { type: \`count\` } } });
cube(\`Sales\`, {
  extends: counted,
  sql: \`SELECT * FROM \${orders.sql()} WHERE \${FILTER_PARAMS.Sales.status.filter('status')}\`,
  joins: { users: { relationship: \`belongsTo\`, sql: \`\${CUBE}.user_id = \${users.id}\` } },
  dimensions: {
    id: { sql: \`id\`, type: \`number\`, primaryKey: true },
    status: { sql: (CUBE) => \`\${CUBE}.status\`, type: \`string\` },
    braced: { sql: \`'{' || \${status} || '}'\`, type: \`string\` },
  },
  measures: {
    paid: { sql: \`amount\`, type: \`sum\`, filters: [{ sql: \`\${status} = '\${PAID}'\` }], drillMembers: [id, users.name] },
    twice: { sql: doubled(paid), type: \`number\` },
    ...Object.fromEntries(['min', 'max'].map((type) => [type, { type, sql: 'amount' }])),
  },
});
cube('Large', { extends: Sales, measures: { more: { sql: \`\${twice} + \${count}\`, type: 'number' } } });
cube('Copy', { extends: orders, measures: { half: { sql: \`\${total} / 2\`, type: 'number' } } });
view('board', { cubes: [{ join_path: Sales.users, includes: ['name'] }, { join_path: Sales, includes: ['paid'] }] });
context('all', { contextMembers: [Sales] });`,
    "model/helpers.js": "export const doubled = (value) => `2 * ${value}`;",
    "constants.js": "module.exports = require('./constants.json');",
    "constants.json": '{"PAID": "paid"}',
  });
  const measures = ["Sales.count", "Sales.paid", "Sales.twice", "Sales.min", "Sales.max"];
  assert.deepEqual(await rowsOf(server, { measures }), [[4, 37, 74, 7, 500]]);
  assert.deepEqual(await rowsOf(server, { measures: ["Large.more"] }), [[78]]);
  assert.deepEqual(await rowsOf(server, { measures: ["Copy.half"] }), [[268.5]]);
  assert.deepEqual(await rowsOf(server, { dimensions: ["Sales.braced"] }), [
    ["{paid}"],
    ["{test}"],
  ]);
  assert.deepEqual(await rowsOf(server, { measures: ["board.paid"], dimensions: ["board.name"] }), [
    ["Bo", 20],
    ["Ann", 10],
    ["Cy", 7],
  ]);
});

test("asyncModule, variables and required files are read, and read again when they change", async (t) => {
  const { server, change } = await serveProject(
    t,
    {
      "model/a.js": `const { factor } = require('../settings');
asyncModule(async () => { const by = await factor(); ${sums("a", "`amount * ${by}`")} });`,
      "model/b.js": sums("b", "`amount * ${process.env.CUBE_FACTOR} * ${process.env.NAMED}`"),
      "model/c.js": `let by = 1; try { by = process.env.OTHER; } catch {}\n${sums("c", "`${by}`")}`,
      "settings.js": "exports.factor = async () => process.env.FACTOR;",
      ".env": "FACTOR=2\nCUBE_FACTOR=100",
    },
    { CUBE_FACTOR: "3", NAMED: "10", OTHER: "5", ASSAY_CUBE_VARIABLES: "NAMED" },
  );
  assert.deepEqual(await rowsOf(server, totalOf("a")), [[1074]]);
  assert.deepEqual(await rowsOf(server, totalOf("b")), [[16110]]);
  assert.match(await refusalOf(server, totalOf("c")), /c\.js:1: .*OTHER.*ASSAY_CUBE_VARIABLES/);
  change({ ".env": "FACTOR=4" });
  assert.deepEqual(await rowsOf(server, totalOf("a")), [[2148]]);
  change({ "settings.js": "exports.factor = () => 1;" });
  assert.deepEqual(await rowsOf(server, totalOf("a")), [[537]]);
});

test("Jinja is rendered as in Cube, where a value is written as JSON unless it is safe", async (t) => {
  const { server } = await serveProject(t, {
    "model/macros.jinja": "{% macro times(sql, by) %}{{ sql | safe }} * {{ by }}{% endmacro %}",
    "model/cubes/sums.yml.jinja": `{% import "macros.jinja" as macros %}
cubes:
  - name: sums
    sql_table: {{ env_var('CUBE_TABLE', 'orders') }}
    measures:
    {%- for column in ['id', 'amount'] %}
      - name: of_{{ column | safe }}
        title: {{ "Sum: of # " ~ column }}
        sql: {{ macros.times(column, loop.index) }}
        type: sum
    {%- endfor %}`,
  });
  assert.deepEqual(await rowsOf(server, { measures: ["sums.of_id", "sums.of_amount"] }), [
    [10, 1074],
  ]);
  assert.equal(
    (await server.call("get_metric_details", { metric_name: "sums.of_id" })).label,
    "Sum: of # id",
  );
});

test("a script or template that fails disables only itself, and doctor gives its line", async (t) => {
  const { box, server } = await serveProject(t, {
    "model/good.js": `cube('good', { sqlTable: 'orders', measures: {
  total: { type: 'sum', sql: 'amount' },
  broken: { type: 'sum', sql: \`\${[].first.name}\` } } });`,
    "model/syntax.js": "\ncube('syntax', {;",
    "model/thrown.js": `${sums("thrown", "'amount'")}\n\nthrow new Error('Not today');`,
    "model/package.js": "const moment = require('moment');\nmoment();",
    "model/files.js": "require('fs').readFileSync('data');",
    "model/network.js": "asyncModule(async () => {\n  await fetch('/tenants');\n});",
    "model/missing.js": "require('./nowhere');",
    "model/tags.yml": "cubes:\n{% for %}",
    "model/unset.yml": "cubes: {{ env_var('CUBE_UNSET') }}",
    "model/globals.py": "template = TemplateContext()\ntemplate.add_variable('is_live', True)",
    "model/python.yml": "cubes:\n{% if is_live is defined %}{% endif %}",
  });
  assert.deepEqual(await rowsOf(server, totalOf("good")), [[537]]);
  assert.match(await refusalOf(server, { measures: ["good.broken"] }), /good\.js:3: /);
  assert.match(await refusalOf(server, totalOf("thrown")), /There is no measure thrown\.total/);
  const { status, stdout } = box.run(["doctor"], { env: PROJECT });
  assert.equal(status, 1);
  for (const fault of [
    /syntax\.js:2: It is not valid JavaScript/,
    /thrown\.js:3: Not today/,
    /package\.js:2: It uses the package moment/,
    /files\.js:1: It uses the package fs/,
    /network\.js:2: It calls fetch/,
    /missing\.js:1: It requires \.\/nowhere/,
    /tags\.yml:2: Its Jinja does not render/,
    /unset\.yml:1: The variable CUBE_UNSET is not set/,
    /python\.yml:2: It uses is_live from globals\.py/,
  ])
    assert.match(stdout.replace(/\s+/g, " "), fault);
});

test("scripts that take too much memory, or never end, are stopped, and YAML still loads", async (t) => {
  const { server, change } = await serveProject(t, {
    "model/shop.yml": shopModel(),
    "model/a.js": "const all = []; for (;;) all.push(new Uint8Array(1 << 24).fill(1));",
  });
  assert.deepEqual(await rowsOf(server), [[537]]);
  assert.match(await refusalOf(server, totalOf("a")), /used more than 512(\.0)? MiB of memory/);
  change({ "model/a.js": "asyncModule(() => new Promise(() => {}));" });
  assert.match(await refusalOf(server, totalOf("a")), /a promise that never ends/);
});

test("a project without scripts never starts the engine", (t) => {
  const box = projectWith(t, {
    "model/shop.yml": `# Not {{ Jinja }}\n${shopModel()}`,
    "model/.env": 'OPEN="',
    "cube.js": "// Options\n/** @type{Options} */\nmodule.exports = {\n  // queryRewrite\n};\n",
  });
  // A copy of the program that has no runner beside it.
  const program = path.join(box.root, "assay");
  fs.copyFileSync(PROGRAM, program, fs.constants.COPYFILE_FICLONE);
  const explain = () =>
    box.run(["call", "explain_metric_query", '{"metrics": ["orders.total"]}'], {
      env: PROJECT,
      program,
    });
  assert.equal(explain().status, 0);
  box.write({ "model/.env": "", "cube.js": "exports.queryRewrite = (query) => query;" }, box.work);
  const { status, stdout, stderr } = explain();
  assert.equal(status, 1);
  assert.match(stdout + stderr, /assay-script-runner/);
});

test("require does not follow a link out of the project", async (t) => {
  const box = projectWith(t, {
    "outside/deep/secret.json": '"amount"',
    "inside/project/own.json": '"amount"',
    "inside/project/model/orders.js": `const sql = require('../link.json');
cube('orders', { sqlTable: 'orders', measures: { total: { sql, type: 'sum' } } });`,
  });
  const link = path.join(box.work, "inside/project/link.json");
  const env = { ASSAY_MODELS: "inside/project/model" };
  fs.symlinkSync("own.json", link);
  assert.deepEqual(await rowsOf(await box.serve(env)), [[537]]);
  fs.rmSync(link);
  fs.symlinkSync("../../outside/deep/secret.json", link);
  assert.match(await refusalOf(await box.serve(env)), /link\.json/);
});
