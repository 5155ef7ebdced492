// The data, files and services that the tools' examples speak of.
import fs from "node:fs";
import path from "node:path";
import { after, type TestContext } from "node:test";
import { startClickHouse } from "../../servers/clickhouse.ts";
import { webhook } from "../alerts/setup.ts";
import { ARTIFACTS, provider, startChain } from "../support/chain.ts";
import { everyFeature } from "../support/every_tool.ts";
import { startGrafana } from "../support/grafana.ts";
import { type Environment, PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { simulateJourneys, simulateMix } from "../support/simulated_mix.ts";

const DEMO = path.join(path.dirname(PROGRAM), "demo");
/** The examples name Ethereum's wrapped ether. A test token stands at its address here. */
const CONTRACT = "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2";
const DAY = 86400;

const MIX = simulateMix(2, 2);
const MARKETING = {
  "weekly_sales.csv": MIX.csv.replace("m0,m1", "tv,search"),
  ...simulateJourneys(MIX),
};
const FILES = {
  "finance.yaml": JSON.stringify({
    alerts: [
      {
        name: "finance",
        sql: "SELECT 0 AS score",
        threshold: 1,
        webhook: "${FINANCE_WEBHOOK_URL}",
      },
    ],
  }),
  "lessons.json": JSON.stringify({
    lessons: { reload: { title: "Duplicate rows after a reload", body: "Drop the month first." } },
  }),
  "docs/delays.md": "# Delays\n\nThe delays of flights are measured in minutes.\n",
  "dashboard/public/dashboard.yml": "Flights:\n  source: /flights.yml\n",
  "dashboard/public/flights.yml": "tabs:\n  - name: Overview\n    order: 1\n    metrics: []\n",
  [`abis/Token-${CONTRACT}.json`]: JSON.stringify(ARTIFACTS.Token.abi),
};

/** A chain with one transfer of the token, and then a block for each of the last 30 days. */
async function startTokenChain() {
  const chain = await startChain([`--timestamp=${Math.floor(Date.now() / 1000) - 30 * DAY}`]);
  await chain.ask("anvil_setCode", CONTRACT, `0x${ARTIFACTS.Token.evm.deployedBytecode.object}`);
  const { transactionHash } = await chain.write(CONTRACT, "Token", "mint", [
    chain.sender,
    10n ** 18n,
  ]);
  await chain.ask("anvil_mine", 30, DAY);
  return { url: chain.url, transactionHash };
}

async function startFlightsServer() {
  const server = await startClickHouse();
  after(() => server.close());
  await server.sql(`CREATE TABLE flights ENGINE = MergeTree ORDER BY origin
                    AS SELECT arrayJoin(['ORD', 'ORD', 'DFW']) AS origin`);
  return server;
}

const [chain, clickHouse] = await Promise.all([startTokenChain(), startFlightsServer()]);

export async function setUp(t: TestContext, profile: string) {
  const box = new Sandbox(t, MARKETING);
  for (const name of fs.readdirSync(DEMO))
    fs.copyFileSync(path.join(DEMO, name), path.join(box.data, name));
  const node = { refusesLogs: false, transaction: chain.transactionHash };
  const { url } = await provider(t, chain.url, (method) =>
    node.refusesLogs && method === "eth_getLogs"
      ? { error: { code: -32000, message: "no logs" } }
      : undefined,
  );
  const env: Environment = {
    ...everyFeature(box, profile, url, clickHouse.url("admin", "default")),
    ...(await startGrafana(t)).settings,
    ASSAY_MODELS: path.join(REPOSITORY, "examples/flights"),
    ASSAY_ALERTS: `${path.join(REPOSITORY, "examples/alerts.yaml")}:finance.yaml`,
    FINANCE_WEBHOOK_URL: (await webhook(t)).url,
    ASSAY_ABI_DIR: "abis",
    // The profile cerebro would refuse a chart or a report until a whole analysis had been done.
    ASSAY_GATES: "note",
  };
  box.write(FILES, box.work);
  return { box, env, node };
}
