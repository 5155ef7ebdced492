import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Project } from "../support/dbt.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serveHttp } from "../support/web.ts";

const REFUNDS =
  "## Refunds\n\nA Rückgabe is booked on the day of the sale.\n\n```sh\n# no heading\n```";
const PAGE = `---\ntitle: Ignored\n---\n# Revenue\n\nWhat we take in.\n\n${REFUNDS}\n`;
const locations = (reply: any) => reply.results.map((result: any) => result.location);

test("a tool is offered only when its text is configured", async (t) => {
  const server = await new Sandbox(t).serve();
  for (const tool of ["search_docs", "search_dbt_knowledge", "get_clickhouse_query_rules"])
    assert.equal((await server.failure("call_tool", { name: tool })).code, "NOT_FOUND");
});

test("a folder of Markdown is searched by section, read by page, and watched", async (t) => {
  const box = new Sandbox(t);
  box.write(
    {
      "docs/money/revenue.MD": PAGE.replaceAll("\n", "\r\n"),
      "docs/.hidden.md": "refunds",
      "outside.md": "refunds",
    },
    box.work,
  );
  fs.symlinkSync("../outside.md", path.join(box.work, "docs/link.md"));
  const server = await box.serve({ ASSAY_DOCS: "docs", LC_ALL: "C" });
  const reply = await server.call("search_docs", { topic: "when is a ruckgabe booked" });
  assert.deepEqual(locations(reply), ["money/revenue.MD#refunds"]);
  assert.match(reply.results[0].snippet, /^A Rückgabe/);
  assert.equal((await server.call("search_docs", { topic: "refunds" })).total, 1);
  assert.equal(
    (await server.call("get_doc_chunk", { location: "money/revenue.MD#refunds" })).text,
    REFUNDS,
  );
  const pages = await server.pages("get_doc_chunk", { location: "money/revenue.MD", max_chars: 7 });
  assert.equal(
    pages.map((page) => page.text).join(""),
    `# Revenue\n\nWhat we take in.\n\n${REFUNDS}`,
  );
  assert.equal(
    (await server.failure("get_doc_chunk", { location: "../outside.md" })).code,
    "NOT_FOUND",
  );
  assert.equal(
    (await server.call("find", { query: "refunds" })).recommended_action.tool,
    "get_doc_chunk",
  );

  box.write({ "docs/money/tax.md": "VAT" }, box.work);
  assert.equal(
    (await server.call("get_docs_overview")).text,
    "- Revenue (money/revenue.MD)\n- tax (money/tax.md)\n",
  );
});

test("a MkDocs index is read from its URL", async (t) => {
  const docs = [
    { location: "tax/", title: "Tax", text: "<p>Rates &amp; rules</p>" },
    { location: "tax/#vat", title: "VAT", text: "<p>It is 21% if x &lt; 3.</p>" },
  ];
  const host = await serveHttp(t, (_, response) =>
    response.end(JSON.stringify({ config: {}, docs })),
  );
  const server = await new Sandbox(t).serve({
    DOCS_SEARCH_INDEX_URL: `http://${host}/search/search_index.json`,
  });
  assert.deepEqual(locations(await server.call("search_docs", { topic: "vat" })), ["tax/#vat"]);
  assert.equal(
    (await server.call("get_doc_chunk", { location: "tax/" })).text,
    "Rates & rules\n\n## VAT\n\nIt is 21% if x < 3.",
  );
});

test("lessons are searched, and a model's come first", async (t) => {
  const box = new Project(t);
  const lessons = {
    "twice-loaded": {
      title: "Duplicate rows after a backfill",
      symptom: "Duplicate totals",
      body: "Drop the month first.",
    },
    "late-till": { title: "The till reports late", body: "A retry can make a duplicate." },
  };
  const contract = { grain: "order", hazards: [{ id: "late-till" }] };
  box.put({
    "lessons.json": JSON.stringify({
      schema_version: 2,
      lessons,
      models: { fct_orders: { contract, high_risk: true } },
    }),
  });
  const server = await box.serve({ AGENT_CONTEXT_PATH: "target/lessons.json" });
  const ids = async (args: object) =>
    (await server.call("search_dbt_knowledge", { query: "duplicates", ...args })).results.map(
      (each: any) => each.id,
    );
  assert.deepEqual(
    [await ids({}), await ids({ model_name: "fct_orders" })],
    [
      ["twice-loaded", "late-till"],
      ["late-till", "twice-loaded"],
    ],
  );
  const [orders, staged] = (
    await server.call("get_dbt_change_context", { models: "fct_orders, stg_orders" })
  ).models;
  assert.deepEqual(
    [orders.contract, orders.high_risk, orders.lessons.length, orders.upstream, staged.downstream],
    [contract, true, 1, ["stg_orders"], ["fct_orders"]],
  );
});

test("the query rules are offered from a whole bundle only", async (t) => {
  const box = new Sandbox(t);
  const bundle = {
    compiled_rules_path: "skills/AGENTS.md",
    source_ref: "abc",
    required_files: ["skills/AGENTS.md", "LICENSE"],
  };
  box.write(
    {
      "rules/bundle_manifest.json": JSON.stringify(bundle),
      "rules/skills/AGENTS.md": "Filter early.",
    },
    box.work,
  );
  const env = { CLICKHOUSE_AGENT_SKILLS_PATH: "rules" };
  const partial = await box.serve(env);
  assert.equal(
    (await partial.failure("call_tool", { name: "get_clickhouse_query_rules" })).code,
    "NOT_FOUND",
  );
  assert.match((await partial.call("system_status")).problems.join(), /no file LICENSE/);
  box.write({ "rules/LICENSE": "" }, box.work);
  const { text, source_ref } = await (await box.serve(env)).call("get_clickhouse_query_rules");
  assert.deepEqual([text, source_ref], ["Filter early.", "abc"]);
});
