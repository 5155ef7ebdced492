import http from "node:http";
import path from "node:path";
import { once } from "node:events";
import { after, type TestContext } from "node:test";
import { encodeDeployData, encodeFunctionData, getAddress } from "viem";
import { compileContracts, startAnvil } from "../../servers/anvil.ts";
import { type Environment, Sandbox } from "./sandbox.ts";

export const ARTIFACTS: Record<string, any> = compileContracts();
export const KEY = "k3y-0f-the-pr0vider";
export const account = (number: number) => `0x${number.toString(16).padStart(40, "0")}`;
export const pause = (milliseconds: number) =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function startChain(flags: string[] = [], t?: TestContext) {
  const node = await startAnvil(flags);
  if (t) t.after(() => node.close());
  else after(() => node.close());
  /** The files of an ABI folder, for what was deployed. */
  const abis: Record<string, string> = {};
  const deploy = async (name: string, args = [], isKnown = true) => {
    const { abi, evm } = ARTIFACTS[name];
    const { contractAddress } = await node.send({
      data: encodeDeployData({ abi, bytecode: `0x${evm.bytecode.object}`, args }),
    });
    if (isKnown) abis[`abis/${name}-${getAddress(contractAddress)}.json`] = JSON.stringify(abi);
    return contractAddress;
  };
  const write = (to: string, name: string, functionName: string, args = [], rest = {}) =>
    node.send({
      to,
      data: encodeFunctionData({ abi: ARTIFACTS[name].abi, functionName, args }),
      ...rest,
    });
  const head = async () => Number(await node.ask("eth_blockNumber"));
  /** A sandbox, and the settings that point it at this chain. */
  const prepare = (t: TestContext, env: Environment = {}, files = {}) => {
    const box = new Sandbox(t, files);
    box.write({ "abis/.keep": "", ...abis }, box.work);
    return {
      box,
      env: {
        RPC_URL_LOCAL: node.url,
        RPC_SCAN_ENABLED: "true",
        ASSAY_ABI_DIR: path.join(box.work, "abis"),
        ...env,
      },
    };
  };
  const serve = (t: TestContext, given: Environment = {}, files = {}) => {
    const { box, env } = prepare(t, given, files);
    return box.serve(env);
  };
  return { ...node, deploy, write, head, prepare, serve };
}

/** An answer of its own, a dropped or a half-sent one, or nothing to pass the request on. */
export type Verdict =
  | { status?: number; headers?: object; error?: object; result?: unknown }
  | "drop"
  | "cut"
  | undefined;

/** Stands before a node as a provider does. Its URL holds a key. */
export async function provider(
  t: TestContext,
  target: string,
  judge: (method: string, params: any[]) => Verdict | Promise<Verdict> = () => undefined,
) {
  const seen: { method: string; params: any[] }[] = [];
  const server = http.createServer(async (request, response) => {
    try {
      const body = Buffer.concat(await request.toArray());
      const { method, params, id } = JSON.parse(String(body));
      seen.push({ method, params });
      const verdict = await judge(method, params);
      if (verdict === "drop") return void request.socket.destroy();
      if (typeof verdict === "object") {
        const { status = 200, headers = {}, ...rest } = verdict;
        return void response
          .writeHead(status, headers as any)
          .end(JSON.stringify({ jsonrpc: "2.0", id, ...rest }));
      }
      const answer = Buffer.from(
        await (
          await fetch(target, {
            method: "POST",
            headers: { "content-type": "application/json" },
            body,
          })
        ).arrayBuffer(),
      );
      response.writeHead(200, { "content-length": answer.length });
      if (verdict === "cut")
        response.write(answer.subarray(0, answer.length >> 1), () => request.socket.destroy());
      else response.end(answer);
    } catch {
      // Its client, or the node, has gone.
      request.socket.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.closeAllConnections(), server.close()));
  return { url: `http://127.0.0.1:${(server.address() as any).port}/v2/${KEY}`, seen };
}

export function seeded(seed: number) {
  return (below: number) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * below);
  };
}
