// A chain with 1,000 transfers, and ways to wait for a scan of it.
import assert from "node:assert/strict";
import { flood } from "../../servers/anvil.ts";
import { ARTIFACTS, startChain } from "../support/chain.ts";
import type { Conversation } from "../support/server.ts";

export const chain = await startChain();
export const token = await chain.deploy("Token");
await flood(chain, token, ARTIFACTS.Token, 40, 25);
export const flooded = await chain.head();
export const TRANSFERS = {
  from_block: 0,
  to_block: flooded,
  event: "Transfer(address,address,uint256)",
};
export const sumOf = (numbers: number[]) =>
  String(numbers.reduce((sum, n) => sum + ((BigInt(n) << 130n) | BigInt(n)), 0n));
export const ALL = Array.from({ length: 1000 }, (_, n) => n);

export async function scanned(server: Conversation, tool: string, args: object, sql: string) {
  const scan = await server.call(tool, { sync_wait_seconds: 25, ...args });
  assert.equal(scan.status, "completed", scan.note);
  assert.ok(scan.summary, scan.warnings.join());
  return server.rows(sql.replace("$T", scan.table), { source: scan.source });
}
