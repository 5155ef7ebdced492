// What outside services really send. The node and the embeddings endpoint are stand-ins: see README.md.
import assert from "node:assert/strict";
import { test } from "node:test";
import { flood } from "../../servers/anvil.ts";
import { ARTIFACTS, provider, startChain, type Verdict } from "../support/chain.ts";
import { namesOf, range } from "../support/data.ts";
import { manifest, model, Project } from "../support/dbt.ts";
import { serveHttp } from "../support/web.ts";

test("logs that Nethermind cut short are asked for again, in smaller ranges", async (t) => {
  const chain = await startChain([], t);
  await flood(chain, await chain.deploy("Token"), ARTIFACTS.Token, 8, 10);
  let most = 25;
  const { url } = await provider(t, chain.url, async (method, [filter]) => {
    if (method !== "eth_getLogs") return undefined;
    const logs = await chain.ask<unknown[]>(method, filter);
    return {
      result: logs.slice(0, most),
      _streamStatus: logs.length > most ? "truncated" : "complete",
    } as Verdict;
  });
  const server = await chain.serve(t, { RPC_URL_LOCAL: url });
  const scan = () =>
    server.call("rpc_scan_logs", { from_block: 0, event: "Transfer", sync_wait_seconds: 25 });
  const whole = await scan();
  assert.deepEqual([whole.status, whole.summary.row_count], ["completed", 80]);
  most = 3;
  const cut = await scan();
  assert.notEqual(cut.status, "completed");
  assert.match(JSON.stringify(cut), /incomplete/);
});

test("an embeddings endpoint that is too slow for a whole batch still gets through the catalog", async (t) => {
  // It would never answer many texts at once before it has answered one.
  let most = 1;
  const host = await serveHttp(t, (_, response, body) => {
    const { input } = JSON.parse(body);
    if (input.length > most) return;
    most = Math.max(most, input.length * 4);
    const data = input.map((text: string, index: number) => ({
      index,
      embedding: /penguin|bird/.test(text) ? [1, 0] : [0, 1],
    }));
    response.end(JSON.stringify({ data }));
  });
  const box = new Project(t, [...range(40).map((n) => model(`table_${n}`)), model("penguins")]);
  const server = await box.serve({
    ASSAY_EMBEDDINGS_URL: `http://${host}/v1`,
    ASSAY_EMBEDDINGS_MODEL: "tiny",
  });
  const { results, warnings } = await server.call("search_models", { query: "bird" });
  assert.deepEqual(namesOf(results), ["penguins"]);
  assert.doesNotMatch(warnings.join(), /words alone/);
});

test("a manifest of dbt Fusion, v20, is read", async (t) => {
  const box = new Project(t);
  box.put({ "manifest.json": manifest([model("penguins")], 20) });
  assert.deepEqual(
    namesOf((await (await box.serve()).call("search_models", { query: "penguins" })).results),
    ["penguins"],
  );
});
