// assay policy check, assay policy explain, and the policy's part of assay doctor.
import assert from "node:assert/strict";
import { test } from "node:test";
import { addToken } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bothShops } from "../support/warehouses.ts";
import { SALES } from "./sales.ts";
import { writePolicy } from "./support.ts";

const shops = await bothShops();

const POLICY = `groups:
  emea: ["token:emea-sales"]
attributes:
  emea: {region: EMEA}
rules:
  - {name: contact, to: [analyst], table: sales.customers, columns: {email: hash, salary: deny}}
  - {to: [emea], table: "sales.*", rows: "region = {region:String}", columns: {email: mask}}
  - {to: ["*"], table: hr.payroll, deny: true}
limits:
  - {to: [analyst], max_scan_gb: 100}
`;

const squeezed = (text: string) => text.replace(/ +/g, " ").replace(/ $/gm, "");

test("check passes a policy that fits, and warns of an account that does not exist", (t) => {
  const box = new Sandbox(t, SALES);
  const check = () => box.run(["policy", "check"], { env: writePolicy(box, POLICY) });
  const early = check();
  assert.equal(early.status, 0, early.stdout);
  assert.match(early.stdout, /WARN +token:emea-sales is in the policy, but there is no such/);
  addToken(box, "emea-sales");
  assert.match(check().stdout, /ok +contact \(policy.yaml:6\): sales.customers[^]*Nothing to fix/);
  assert.equal(box.run(["policy", "check"]).status, 2);
});

test("check fails each rule that does not fit the files", (t) => {
  const box = new Sandbox(t, SALES);
  const env = writePolicy(
    box,
    `rules:
  - {to: [viewer], table: sales.custmers, deny: true}
  - {to: [viewer], table: customers, columns: {e_mail: hash}}
  - {to: [viewer], table: "*", rows: "region = 'EMEA'"}
  - {to: [viewer], table: payroll, rows: "id IN (SELECT id FROM sales.customers)"}`,
  );
  const { status, stdout } = box.run(["policy", "check"], { env });
  assert.equal(status, 1);
  assert.match(stdout, /FIX +policy.yaml:2: sales.custmers matches no table. Nearest: sales.cust/);
  assert.match(stdout, /FIX +policy.yaml:3, on sales.customers: .*no column e_mail.*: email/);
  assert.match(stdout, /FIX +policy.yaml:4, on hr.payroll: .*region/);
  assert.match(stdout, /ok +policy.yaml:5[^]*To fix: 3/);
});

for (const shop of shops) {
  test(`check runs conditions on ${shop.engine}, and lists the views that are refused`, async (t) => {
    for (const view of ["plain", "named"])
      await shop.sql(`CREATE VIEW shop.${view} AS SELECT id FROM shop.t`);
    const box = new Sandbox(t);
    const check = (rows: string) => {
      const rules = [
        { to: ["analyst", "viewer"], table: "shop.t", rows },
        { to: ["viewer"], table: "shop.plain" },
        { to: ["*"], table: "shop.named" },
      ];
      const env = { ASSAY_DATA: undefined, ASSAY_URL: shop.url(), ...writePolicy(box, { rules }) };
      return box.run(["policy", "check"], { env });
    };
    const { status, stdout } = check("id IN {ids:Array(Int64)} AND name = {caller_name:String}");
    assert.equal(status, 0, stdout);
    assert.match(stdout, /shop.plain gets rows from a governed table.*refused to analyst\./);
    assert.doesNotMatch(stdout, /shop.named gets rows/);
    assert.match(stdout, /WARN +Nobody has the attribute ids/);
    const failed = check("nmae = 'x'");
    assert.equal(failed.status, 1);
    assert.match(failed.stdout, /FIX +policy.yaml:1, on shop.t: .*nmae/);
  });
}

test("explain shows what a caller sees, and by which rule", (t) => {
  const box = new Sandbox(t, SALES);
  addToken(box, "emea-sales");
  const env = writePolicy(box, POLICY);
  const run = (...args: string[]) => box.run(["policy", "explain", ...args], { env });
  const explain = (...args: string[]) => squeezed(run(...args).stdout);
  const text = explain("token:emea-sales", "sales.customers");
  for (const line of [
    "Caller token:emea-sales, with the role analyst",
    "Groups emea",
    "Rows region = {region:String}, by policy.yaml:7",
    'With {"region":"EMEA"}',
    "Limit max_scan_gb 100, by policy.yaml:10",
    "email masked policy.yaml:7",
    "phone shown",
    "salary denied contact (policy.yaml:6)",
  ])
    assert.ok(text.split("\n").includes(line), `${line}\n${text}`);
  assert.match(explain("analyst", "sales.customers"), /Rows all[^]*email hashed contact/);
  assert.match(explain("emea", "sales.customers", "--role=admin"), /masked[^]*salary shown/);
  assert.match(explain("local", "hr.payroll"), /Refused .*\nRule policy.yaml:8/);
  assert.match(run("token:emea", "hr.payroll").stderr, /no caller.*token:emea-sales/);
  assert.match(run("local", "payrol").stderr, /no table payrol\. Nearest: hr.payroll/);
});

test("doctor points to columns that look personal and have no rule", (t) => {
  const box = new Sandbox(t, {
    ...SALES,
    "staff.csv": "id,lastName,Date of birth,has_email,microphone\n1,a,2000-01-01,yes,b\n",
  });
  const bare = box.run(["doctor"]);
  assert.equal(bare.status, 0);
  assert.match(bare.stdout, /sales.customers: email, phone, salary\n/);
  assert.match(bare.stdout, /default.staff: lastName, Date of birth\n/);
  const { stdout } = box.run(["doctor"], { env: writePolicy(box, POLICY) });
  assert.match(stdout, /sales.customers: phone\n/);
});
