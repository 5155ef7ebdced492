// A real EVM node on loopback, and contracts.sol compiled for it. Both come from tests/e2e's packages.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(new URL("../e2e/package.json", import.meta.url));

export interface Artifact {
  abi: unknown[];
  evm: {
    bytecode: { object: string };
    deployedBytecode: { object: string };
    methodIdentifiers: Record<string, string>;
  };
}

export function compileContracts(): Record<string, Artifact> {
  const solc = require("solc") as { compile(input: string): string };
  const content = readFileSync(new URL("contracts.sol", import.meta.url), "utf8");
  const outputSelection = {
    "*": {
      "*": ["abi", "evm.bytecode.object", "evm.deployedBytecode.object", "evm.methodIdentifiers"],
    },
  };
  const settings = { outputSelection, evmVersion: "cancun", optimizer: { enabled: true } };
  const output = JSON.parse(
    solc.compile(JSON.stringify({ language: "Solidity", sources: { all: { content } }, settings })),
  ) as {
    contracts?: { all: Record<string, Artifact> };
    errors?: unknown;
  };
  if (!output.contracts) throw new Error(JSON.stringify(output.errors));
  return output.contracts.all;
}

export interface Receipt {
  status: string;
  transactionHash: string;
  blockNumber: string;
  contractAddress: string;
}

export async function startAnvil(flags: string[] = []) {
  const folder = dirname(
    require.resolve(
      `@foundry-rs/anvil-linux-${process.arch === "x64" ? "amd64" : process.arch}/package.json`,
    ),
  );
  const child = spawn(
    join(folder, "bin/anvil"),
    ["--host=127.0.0.1", "--port=0", "--gas-limit=100000000", ...flags],
    { stdio: ["ignore", "pipe", "inherit"] },
  );
  const url = await new Promise<string>((resolve, reject) => {
    let banner = "";
    const look = (chunk: Buffer): void => {
      const address = /Listening on (\S+)\n/.exec((banner += String(chunk)))?.[1];
      if (!address) return;
      child.stdout.off("data", look).resume();
      resolve(`http://${address}`);
    };
    child.stdout.on("data", look);
    child.on("error", reject).on("exit", () => reject(new Error(`anvil ended: ${banner}`)));
  });

  async function ask<Result>(method: string, ...params: unknown[]): Promise<Result> {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
    const { result, error } = (await response.json()) as { result: Result; error?: unknown };
    if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
    return result;
  }

  const [sender] = await ask<string[]>("eth_accounts");
  /** Mines it, in a block of its own. */
  async function send(transaction: object): Promise<Receipt> {
    const hash = await ask<string>("eth_sendTransaction", {
      from: sender,
      gas: "0x4000000",
      ...transaction,
    });
    for (let tries = 0; tries < 5000; tries++) {
      const receipt = await ask<Receipt | null>("eth_getTransactionReceipt", hash);
      if (receipt) return receipt;
      await new Promise((resolve) => setTimeout(resolve, 3));
    }
    throw new Error("The transaction was not mined.");
  }

  async function close(): Promise<void> {
    child.kill("SIGKILL");
    if (child.exitCode === null && child.signalCode === null) await once(child, "exit");
  }
  return { url, sender, ask, send, close };
}

export type Anvil = Awaited<ReturnType<typeof startAnvil>>;

/** Has `token` emit `each` transfers in each of `blocks` blocks. */
export async function flood(
  node: Anvil,
  token: string,
  artifact: Artifact,
  blocks: number,
  each: number,
): Promise<void> {
  const word = (number: number): string => number.toString(16).padStart(64, "0");
  for (let block = 0; block < blocks; block++)
    await node.send({
      to: token,
      data: `0x${artifact.evm.methodIdentifiers["flood(uint256,uint256)"]}${word(block * each)}${word(each)}`,
    });
}
