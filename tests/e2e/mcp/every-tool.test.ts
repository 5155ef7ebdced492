// Calls every tool that the registry holds, in every profile, with real things, long strings and
// missing things. `make sanitize` runs it on the program under ASan and UBSan.
import assert from "node:assert/strict";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { startAnvil } from "../../servers/anvil.ts";
import { SHOP } from "../support/data.ts";
import {
  byName,
  callerFor,
  declaredTools,
  ENDS_THINGS,
  everyFeature,
  filled,
  PROFILES,
  realArguments,
} from "../support/every_tool.ts";
import { addToken, HttpServer } from "../support/http.ts";
import { fillState } from "../support/kept_state.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

const MODEL = `cubes:
  - name: sales
    sql_table: orders
    measures: [{ name: revenue, sql: price, type: sum }]
    dimensions: [{ name: id, sql: id, type: number, primary_key: true, public: true }, { name: item, sql: item, type: string }]
`;
const TOOLS =
  "tools:\n  - { name: one_order, description: One order., sql: 'SELECT * FROM orders WHERE item = {item:String}', parameters: { item: { type: String, description: Which. } } }\n";
// Beyond what a std::string holds in place, and beyond any name's limit.
const MISSING = "nothing_here_has_this_long_name";
const LONG = "lång 'name\" ".repeat(700);

const clickHouse = await clickHouseShop();

/** For each argument's name, the values that name something real in one tool or another. */
function realValues(
  kept: any,
  account: string,
  transaction: string,
  box: Sandbox,
): Record<string, unknown[]> {
  const { project_id, ref_id } = kept.governed;
  const chart = { result_id: kept.result_id, chart_type: "bar", x_field: "item", y_field: "total" };
  const named = {
    "name metric metric_name model model_name table": [
      "takings",
      "kept",
      "orders",
      "sales.revenue",
      "t",
    ],
    "slug sandbox_id cube source rule dashboard_slug": ["kept"],
    "report report_id report_ref": [kept.report_id],
    "sql source_query": ["SELECT item, sum(price) AS total FROM orders GROUP BY item"],
    query: ["orders", "SELECT 1", { measures: ["sales.revenue"] }],
    queries: [[{ sql: "SELECT 1" }], ["SELECT 1"]],
    "metrics names model_names": [["sales.revenue"], ["takings"], ["orders"]],
    "column rows cols x_field dimension": ["item"],
    y_field: ["total"],
    database: ["default", "shop"],
    kind: ["metric", "cube"],
    content_markdown: [`Tea sold 5. {{chart:${kept.chart_id}}}`],
    html: ["<p>A page"],
    charts: [[chart]],
    chart_type: ["bar"],
    chart_id: [kept.chart_id],
    result_id: [kept.result_id],
    query_id: [kept.query_id],
    job_id: [kept.job_id],
    "project_id workflow_id": [project_id],
    ref_id: [ref_id],
    phase: ["mapping"],
    principal: ["keeper"],
    role: ["keepers", "reality_checker", "viewer"],
    tier: ["fast"],
    intent: ["full_report"],
    "period_a period_b": ["2024-01-01"],
    "address contract_address": [account],
    addresses: [[account]],
    slots: [[0]],
    tx_hash: [transaction],
    "from_block to_block": ["0"],
    path: [path.join(box.work, "docs")],
  };
  return byName(named);
}

function badArguments({ properties }: any, good: object) {
  const each = Object.entries<any>(properties).filter(([, schema]) => schema.type !== "boolean");
  const all = (text: string, number: number) =>
    Object.fromEntries(each.map(([name, schema]) => [name, filled(schema, text, number)]));
  // A number that asks for a wait would be obeyed.
  const one = (text: string, number: number) =>
    each
      .filter(([name]) => !/wait|seconds|_ms$/.test(name))
      .map(([name, schema]) => ({ ...good, [name]: filled(schema, text, number) }));
  return [{}, all("", 0), all(LONG, -1), ...one(MISSING, 987654), ...one(LONG, -1)];
}

async function prepare(t: TestContext, profile: string) {
  const box = new Sandbox(t, SHOP);
  box.write({ "model/sales.yml": MODEL, "tools.yaml": TOOLS }, box.work);
  const { kept, server: filler } = await fillState(box);
  filler.process.kill("SIGTERM");
  await filler.ended;
  const node = await startAnvil();
  box.onClose(() => node.close());
  const { transactionHash } = await node.send({ to: node.sender, value: "0x1" });
  const env: Environment = {
    ...everyFeature(box, profile, node.url, clickHouse.url()),
    ASSAY_MODELS: "model",
    ASSAY_CUSTOM_TOOLS: "tools.yaml",
    ASSAY_ALERTS: path.join(box.root, "alerts.yaml"),
  };
  return { box, env, token: kept.token, real: realValues(kept, node.sender, transactionHash, box) };
}

for (const profile of PROFILES) {
  test(`${profile}: no call of any tool crashes the server or fails inside it`, async (t) => {
    const { box, env, token, real } = await prepare(t, profile);
    const tools = declaredTools(box, env);
    const viewerToken = addToken(box, "eyes", ["--role=viewer"]);
    const server = await HttpServer.start(box, env);
    const [admin, viewer] = [await callerFor(server, token), await callerFor(server, viewerToken)];

    const faults: string[] = [];
    const attempt = async (call: typeof admin, tool: any, args: object) => {
      const place = `${tool.name} ${JSON.stringify(args).replaceAll(JSON.stringify(LONG), "LONG")}`;
      const { failed, text } = await call(tool, args).catch((error) =>
        assert.fail(
          `${place}: ${error.message}\n${server.stderr
            .split("\n")
            .filter((line) => !line.includes('"level":"info"'))
            .join("\n")}`,
        ),
      );
      if (failed && /INTERNAL|fault in assay/i.test(text)) faults.push(place);
      return !failed;
    };
    const unserved: string[] = [];
    for (const tool of tools.sort(
      (a, b) => Number(ENDS_THINGS.test(a.name)) - Number(ENDS_THINGS.test(b.name)),
    )) {
      let good: object | undefined;
      const candidates = realArguments(tool.inputSchema, real);
      for (const args of candidates) {
        await attempt(viewer, tool, args);
        if (await attempt(admin, tool, args)) good ??= args;
      }
      if (!good) unserved.push(tool.name);
      for (const args of badArguments(tool.inputSchema, good ?? candidates[0]))
        await attempt(admin, tool, args);
    }
    assert.deepEqual(
      faults,
      [],
      server
        .log()
        .filter((line) => line.level === "error")
        .map((line) => line.message)
        .join("\n"),
    );
    // Otherwise the real values have gone stale, and only the checks of arguments are being tested.
    assert.ok(unserved.length < tools.length / 3, `No call succeeded of ${unserved.join(", ")}`);
    t.diagnostic(
      `${tools.length} tools, of which ${tools.length - unserved.length} also succeeded`,
    );
  });
}
