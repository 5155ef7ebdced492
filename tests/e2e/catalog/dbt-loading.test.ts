import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { namesOf, sha256 } from "../support/data.ts";
import { catalog, manifest, model, NODES, Project } from "../support/dbt.ts";
import { until } from "../support/engine.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";
import { serveHttp } from "../support/web.ts";

const found = async (server: Server, query: string) =>
  namesOf((await server.call("search_models", { query })).results);
const problems = async (server: Server) => (await server.call("system_status")).problems.join();

test("a manifest is found by its file, its folder or its project, plain or gzipped", async (t) => {
  const box = new Project(t);
  box.write({ "packed/manifest.json.gz": gzipSync("\uFEFF" + manifest(NODES)) }, box.work);
  for (const env of [
    {},
    { ASSAY_DBT_MANIFEST: "target" },
    { ASSAY_DBT_MANIFEST: "packed" },
    {
      ASSAY_DBT_MANIFEST: undefined,
      DBT_MANIFEST_PATH: "packed/manifest.json.gz",
      DBT_MANIFEST_URL: "http://127.0.0.1:1/",
    },
  ]) {
    const server = await box.serve({ ...env, LC_ALL: "C" });
    assert.equal((await server.call("system_status")).dbt.models, 4);
    assert.equal(
      (await server.call("get_model_details", { model_name: "fct_orders" })).description,
      NODES[2].description,
    );
  }
});

test("a change is seen at the next call, and a broken file keeps the last good one", async (t) => {
  const box = new Project(t);
  const server = await box.serve();
  assert.deepEqual(await found(server, "penguins"), []);
  const newer = manifest([model("penguins")]);
  box.put({ "manifest.json": newer });
  assert.deepEqual(await found(server, "penguins"), ["penguins"]);
  for (const [broken, cause] of [
    [newer.slice(0, newer.indexOf("}") + 1), /truncated/],
    [newer.slice(0, 200), /truncated/],
    [gzipSync(newer).subarray(0, 90), /cut short/],
    ["", /empty/],
    ["<html>", /not JSON/],
    [manifest([], 6), /v6 is not supported/],
    [manifest([], 13), /v13 is not supported/],
    [catalog({}), /not a dbt manifest/],
  ] as const) {
    box.put({ "manifest.json": broken });
    const reply = await server.call("search_models", { query: "penguins" });
    assert.deepEqual(namesOf(reply.results), ["penguins"]);
    assert.match(reply.warnings.join(), /last good one/);
    assert.match(await problems(server), cause);
  }
  box.put({ "manifest.json": manifest(NODES) });
  assert.equal(await problems(server), "");
});

test("a page token does not outlast its list", async (t) => {
  const box = new Project(t);
  const server = await box.serve();
  const { next_page_token } = await server.call("search_models", { limit: 2 });
  box.put({ "manifest.json": manifest([model("aardvarks"), ...NODES]) });
  assert.equal(
    (await server.failure("search_models", { limit: 2, page_token: next_page_token })).code,
    "INVALID_ARGUMENT",
  );
});

test("with no good manifest yet, its source is closed and its tools say why", async (t) => {
  const box = new Project(t);
  box.put({ "manifest.json": "{" });
  const server = await box.serve();
  assert.match(
    (await server.failure("search_models", { query: "orders" })).message,
    /manifest\.json cannot be read: .*truncated/,
  );
  assert.doesNotMatch(
    JSON.stringify(await server.attempt("find", { query: "orders" })),
    /fct_orders/,
  );
  const sql = "SELECT count() FROM shop.fct_orders";
  for (const [tool, args] of [
    ["execute_query", { sql }],
    ["export_query", { sql }],
    ["get_sample_data", { table: "shop.fct_orders" }],
    ["list_tables", { database: "shop" }],
  ] as const)
    assert.match((await server.failure(tool, args)).message, /never loaded/, tool);
  assert.match(box.run(["doctor"]).stdout, /FIX .*truncated/);
  box.put({ "manifest.json": manifest(NODES) });
  assert.equal((await found(server, "takings"))[0], "fct_revenue_daily");
  assert.deepEqual(await server.rows(sql), [[3]]);
});

test("the catalog gives order and types, and its failure spares the manifest", async (t) => {
  const box = new Project(t);
  box.put({
    "catalog.json": catalog({
      fct_orders: {
        SOLD_ON: "date",
        order_id: "int",
        amount: "numeric",
        shop: "text",
        extra: "text",
      },
    }),
  });
  const server = await box.serve();
  const columns = async () =>
    (await server.call("get_model_details", { model_name: "fct_orders" })).columns;
  assert.deepEqual(namesOf(await columns()), ["SOLD_ON", "order_id", "amount", "shop", "extra"]);
  box.put({ "catalog.json": "{", "manifest.json": manifest([...NODES, model("penguins")]) });
  assert.deepEqual((await columns())[2], {
    name: "amount",
    type: "numeric",
    description: "What the buyer paid, in euros.",
  });
  assert.deepEqual(await found(server, "penguins"), ["penguins"]);
  assert.match(await problems(server), /catalog\.json cannot be read/);
});

test("what Python writes and JSON lacks does not spoil a manifest", async (t) => {
  const box = new Project(t);
  const odd = manifest([
    model("odd", { meta: { a: "@nan", b: "@big", c: "@low", d: "\ud800" }, created_at: "@nan" }),
  ]);
  box.put({
    "manifest.json": odd
      .replaceAll('"@nan"', "NaN")
      .replace('"@big"', "1".repeat(70))
      .replace('"@low"', "-Infinity"),
  });
  const { meta } = await (await box.serve()).call("get_model_details", { model_name: "odd" });
  assert.equal(meta.b, "1".repeat(70));
});

test("a URL is loaded with its siblings, asked again only for changes, and never shown whole", async (t) => {
  const files: Record<string, string> = {
    "/dbt/manifest.json": manifest(NODES),
    "/dbt/catalog.json": catalog({ fct_orders: { a: "int" } }),
  };
  const statuses: number[] = [];
  let release = () => undefined as unknown;
  const held = new Promise((resolve) => (release = () => resolve(true)));
  const host = await serveHttp(t, async ({ url = "", headers }, response) => {
    await held;
    const tag = `"${sha256(files[url] ?? "")}"`;
    const status =
      headers.authorization !== `Basic ${btoa("ann:hunter2")}`
        ? 401
        : !files[url]
          ? 404
          : headers["if-none-match"] === tag
            ? 304
            : 200;
    statuses.push(status);
    response
      .writeHead(status, { ETag: tag })
      .end(status === 200 ? gzipSync(files[url]) : undefined);
  });
  const box = new Sandbox(t);
  const server = await box.serve({
    DBT_MANIFEST_URL: `http://ann:hunter2@${host}/dbt/manifest.json`,
    ASSAY_REFRESH_SECONDS: "0.1",
  });
  await server.result("tools/list");
  const waiting = found(server, "takings");
  release();
  assert.equal((await waiting)[0], "fct_revenue_daily");
  assert.equal((await server.call("system_status")).dbt.has_catalog, true);
  await until(
    "it has asked again",
    async () => (await found(server, "takings")).length > 0 && statuses.includes(304),
  );
  files["/dbt/manifest.json"] = manifest([model("penguins")]);
  await until("the change is in use", async () => (await found(server, "penguins")).length === 1);

  const refused = await box.serve({
    ASSAY_DBT_MANIFEST: `http://ann:wrong-word@${host}/dbt/manifest.json?token=sesame`,
  });
  const status = JSON.stringify(await refused.call("system_status"));
  assert.match(status, /HTTP status 401/);
  assert.doesNotMatch(status + refused.stderr, /wrong-word|sesame/);
});

test("a signal ends the server cleanly while a manifest is still loading", async (t) => {
  let isAsked = false;
  const host = await serveHttp(t, () => (isAsked = true));
  const server = await new Sandbox(t).serve({ ASSAY_DBT_MANIFEST: `http://${host}/manifest.json` });
  await until("the download has begun", () => isAsked);
  assert.equal((await server.kill("SIGTERM")).code, 0);
});
