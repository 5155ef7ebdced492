// Each model may be in a source of its own.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { DBT_MODEL, postgresWith, SALES, salesModel, SHOP_DATA } from "../support/metrics.ts";
import { Sandbox } from "../support/sandbox.ts";

const counted = (name: string, table: string, more = "") =>
  `  - { name: ${name}, sql_table: ${table}, measures: [{ name: count, type: count }]${more} }\n`;

test("a path's source is for its models, and data_source comes before it", async (t) => {
  const postgres = await postgresWith(SHOP_DATA, "shop");
  const sandbox = new Sandbox(t, SALES);
  sandbox.write(
    {
      "tills/m.yml": salesModel("", counted("buyers", "customers", ", data_source: crm")),
      "shop/m.yml":
        "cubes:\n" +
        counted("orders", "orders") +
        counted("outlets", "shops", ", data_source: local") +
        counted("lost", "orders", ", data_source: nowhere"),
    },
    sandbox.work,
  );
  const [tills, shop] = ["tills", "shop"].map((name) => path.join(sandbox.work, name));
  const env = {
    ASSAY_URL_CRM: postgres.url(),
    ASSAY_MODELS: [tills, shop, DBT_MODEL].join(":"),
    ASSAY_MODELS_SOURCE: `local, shop=crm, ${DBT_MODEL}=crm`,
  };
  const server = await sandbox.serve(env);
  for (const [metric, value] of [
    ["sales.revenue", 10],
    ["buyers.count", 40],
    ["orders.count", 200],
    ["outlets.count", 3],
    ["order_count", 200],
  ] as const) {
    const reply = await server.call("query_metrics", { metrics: [metric] });
    assert.deepEqual(reply.rows, [[value]], metric);
  }
  const lost = await server.failure("query_metrics", { metrics: ["lost.count"] });
  assert.match(lost.message, /nowhere/);
  const { stdout } = sandbox.run(["doctor"], { env });
  assert.deepEqual(
    [...stdout.matchAll(/FIX .*?(\w+\/m\.yml:\d+):/g)].map(([, place]) => place),
    ["shop/m.yml:4"],
  );

  const stray = sandbox.run(["doctor"], {
    env: { ...env, ASSAY_MODELS_SOURCE: `${sandbox.work}=crm` },
  });
  assert.match(stray.stdout + stray.stderr, /which is not one entry of ASSAY_MODELS/);
});
