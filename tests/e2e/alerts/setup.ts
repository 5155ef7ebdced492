// A server that watches a stock list, and a webhook that the test hosts.
import type { TestContext } from "node:test";
import { Sandbox } from "../support/sandbox.ts";
import { serveHttp } from "../support/web.ts";

export const SECRET_PATH = "/services/secret-5d1e";
export const STOCK = {
  name: "low",
  sql: "SELECT item AS entity_key, units AS score FROM stock",
  threshold: 5,
  compare: "lt",
};

export async function webhook(t: TestContext) {
  const hook = { seen: [] as any[], answer: (): unknown => 200, url: "" };
  const host = await serveHttp(t, async (request, response, body) => {
    hook.seen.push({
      ...JSON.parse(body),
      key: request.headers["idempotency-key"],
      type: request.headers["content-type"],
    });
    response.writeHead(Number(await hook.answer())).end("ok");
  });
  return Object.assign(hook, { url: `http://${host}${SECRET_PATH}` });
}

export async function watch(t: TestContext, rules: object[], more = {}) {
  const box = new Sandbox(t);
  const stock = (units: Record<string, number | string>) =>
    box.write({
      "stock.csv": [
        "item,units",
        "plenty,99",
        ...Object.entries(units).map((row) => row.join()),
        "",
      ].join("\n"),
    });
  stock({});
  // JSON is YAML too.
  box.write({ "alerts.yaml": JSON.stringify({ alerts: rules }) }, box.work);
  const env = { ASSAY_ALERTS: "alerts.yaml", ...more };
  const server = await box.serve(env);
  const sweep = async (units?: Record<string, number | string>) => {
    if (units) stock(units);
    return (await server.call("run_alert_sweep")).summary;
  };
  const work = async () => (await server.call("run_alert_worker")).summary;
  return { box, env, server, stock, sweep, work };
}
