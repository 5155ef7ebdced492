// The shell serves what the features declare, and a page's or an opener's inner call is checked.
import assert from "node:assert/strict";
import { test } from "node:test";
import { freePort } from "../../servers/daemon.ts";
import { addToken, serveShop } from "../support/http.ts";

test("apps keep their order, and an opener needs the role of the tool that it calls", async (t) => {
  // A node's address turns the Contract Explorer on. No call here gets as far as the node.
  const node = `http://127.0.0.1:${await freePort()}`;
  const server = await serveShop(t, { ASSAY_RPC_URL_TEST: node });
  const viewer = server.as(addToken(server.box, "eyes", ["--role=viewer"]));
  const { apps } = await viewer.call("call_app_tool", { app: "hub", name: "get_viewer" });
  assert.deepEqual(apps, [
    "hub",
    "report_studio",
    "data_catalog",
    "model_lineage",
    "metric_lab",
    "contract_explorer",
    "dashboard",
  ]);
  assert.equal((await viewer.failure("open_contract_explorer", {})).code, "NOT_ALLOWED");
  assert.equal((await server.as().call("open_contract_explorer")).app_id, "contract_explorer");
  assert.equal((await viewer.call("open_model_lineage", { seed_model: "orders" })).status, "ready");
});

test("the arguments that a published page gives a metric are checked", async (t) => {
  const caller = (await serveShop(t)).as();
  const { slug } = await caller.call("publish_dashboard", { name: "Till", html: "<p>" });
  await caller.call("edit_metric", { name: "takings", sql: "SELECT sum(price) FROM orders" });
  const error = await caller.failure("call_app_tool", {
    app: "dashboard",
    name: "dashboard_query",
    arguments: { slug, tool: "metric", arguments: { name: "takings", limt: 1 } },
  });
  assert.deepEqual(
    [error.code, error.message],
    ["INVALID_ARGUMENT", "metric has no argument limt."],
  );
});
