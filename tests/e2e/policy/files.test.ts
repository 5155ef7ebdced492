// What a policy means for tables whose names and warnings come from files.
import assert from "node:assert/strict";
import { test } from "node:test";
import { refusalOf, SALES } from "./sales.ts";
import { serveTeam } from "./support.ts";

const ANA = { ana: "analyst" } as const;
const NO_PAY = { to: "analyst", table: "sales.customers", columns: { salary: "deny" } };
const COLUMNS = ["id", "email", "phone", "region"];

test("a rule follows its file when other files change its table's name", async (t) => {
  const { box, callers, admin } = await serveTeam(t, SALES, { rules: [NO_PAY] }, ANA);
  const text = SALES["sales/customers.csv"];
  box.write({
    "sales/customers.tsv": text.replaceAll(",", "\t"),
    "sales/customers_2025-01.csv": text,
  });
  for (const table of ["customers_csv", "customers_tsv", "`customers_2025-01`"]) {
    assert.deepEqual((await callers.ana.query(`SELECT * FROM sales.${table}`)).columns, COLUMNS);
  }
  assert.deepEqual((await admin.call("system_status")).problems, []);
});

test("a rule on a folder holds at any depth, and on no folder that is only named alike", async (t) => {
  const files = {
    "hr/reviews/x.csv": "pay\n1\n",
    "hr/reviews/old/z.csv": "pay\n2\n",
    "hr_blog/posts.csv": "views\n3\n",
  };
  const rules = [{ to: "analyst", table: "hr.*", deny: true }];
  const { ana } = (await serveTeam(t, files, { rules }, ANA)).callers;
  for (const table of ["hr_reviews.x", "hr_reviews.old", "hr_reviews_old.z"])
    assert.equal((await refusalOf(ana, table)).code, "NOT_ALLOWED", table);
  assert.deepEqual(await ana.rows("SELECT * FROM hr_blog.posts"), [[3]]);
});

test("an admin's status names a rule that matches no table", async (t) => {
  const rules = [NO_PAY, { name: "old", to: "analyst", table: "sales.clients", deny: true }];
  const { admin, callers } = await serveTeam(t, SALES, { rules }, ANA);
  assert.deepEqual((await admin.call("system_status")).problems, [
    "The rule old hides nothing, since sales.clients matches no table.",
  ]);
  assert.deepEqual((await callers.ana.call("system_status")).problems, []);
});

test("no hint names a denied table", async (t) => {
  const rules = [
    { to: "analyst", table: "hr.payroll", deny: true },
    { to: "analyst", table: "sales.*", rows: "region = 'EMEA'" },
  ];
  const { callers } = await serveTeam(t, SALES, { rules }, ANA);
  const { code, hint } = await refusalOf(callers.ana, "sales.payrol");
  assert.equal(code, "NOT_FOUND");
  assert.doesNotMatch(hint, /payroll/);
});

test("what is said of a file quotes no cell, and still tells of a column that is text", async (t) => {
  const amounts = Array.from({ length: 30 }, (_, n) => `${n},${n}\n`).join("");
  const files = { "leads.csv": `amount,salary\n${amounts}zq1,zq2\n`, "pay.csv": "salary\n1\n" };
  const policy = {
    rules: [{ to: "analyst", table: "*", columns: { salary: "mask" } }],
    limits: [{ to: "viewer", min_group_size: 5 }],
  };
  const { admin, box, callers } = await serveTeam(t, files, policy, { ...ANA, vic: "viewer" });
  await admin.call("set_table_options", {
    table: "pay",
    options: { types: { salary: "integer" } },
  });
  box.write({ "pay.csv": "salary\n1\nzq3\n" });
  const calls = [
    ["system_status", {}],
    ["list_tables", {}],
    ["describe_table", { table: "leads" }],
    ["describe_table", { table: "pay" }],
  ] as const;
  for (const [tool, args] of calls) {
    assert.match(JSON.stringify(await admin.attempt(tool, args)), /zq/, tool);
    for (const caller of Object.values(callers))
      assert.doesNotMatch(JSON.stringify(await caller.attempt(tool, args)), /zq/, tool);
  }
  const { warnings } = await callers.ana.query("SELECT max(amount) FROM leads");
  assert.match(warnings.join(), /Column amount stays text/);
  assert.doesNotMatch(warnings.join(), /zq|salary/);
});
