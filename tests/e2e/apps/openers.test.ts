// The tools that open an app at one of its pages.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../support/sandbox.ts";

test("an app opens at the report or the long name that it is given", async (t) => {
  const table = "orders_with_a_name_too_long_to_be_kept_inside_a_string";
  const server = await serve(t, { [`${table}.csv`]: "id\n1\n" });
  const { report_id } = await server.call("generate_report", {
    title: "Orders",
    content_markdown: "Nothing to tell.",
  });
  const studio = await server.call("open_report_studio", { report: report_id });
  assert.ok(JSON.stringify(studio).includes(report_id), JSON.stringify(studio));

  const name = "a-name-too-long-to-be-kept-inside-a-string";
  const dashboard = await server.attempt("open_dashboard", { slug: name });
  assert.ok(JSON.stringify(dashboard).includes(name), JSON.stringify(dashboard));
  const lineage = await server.call("open_model_lineage", { seed_model: table });
  assert.ok(JSON.stringify(lineage).includes(table), JSON.stringify(lineage));
});
