// Scans go on through kills, and through a provider that limits, refuses and drops requests.
import assert from "node:assert/strict";
import { test } from "node:test";
import { keccak256, toHex } from "viem";
import { flood } from "../../servers/anvil.ts";
import { account, ARTIFACTS, KEY, pause, provider, seeded, startChain } from "../support/chain.ts";
import type { Conversation } from "../support/server.ts";
import { bothShops } from "../support/warehouses.ts";
import { ALL, chain, scanned, sumOf, token, TRANSFERS } from "./scans_setup.ts";

const shops = await bothShops();
const blocksOf = ([{ fromBlock, toBlock }]: any[]) => [Number(fromBlock), Number(toBlock)];

async function until(server: Conversation, job_id: string, holds: (scan: any) => boolean) {
  for (let tries = 0; tries < 6000; tries++, await pause(10)) {
    const scan = (await server.call("rpc_list_scans")).scans.find((each) => each.job_id === job_id);
    if (holds(scan)) return scan;
    assert.match(scan.status, /pending|running/, scan.note);
  }
  assert.fail("The scan never got there.");
}

test("100,000 logs through a faulty provider, killed twice, are the node's own", async (t) => {
  const busy = await startChain([], t);
  await flood(busy, await busy.deploy("Token"), ARTIFACTS.Token, 250, 400);
  const random = seeded(5);
  const faults = new Set();
  const { url, seen } = await provider(t, busy.url, async (method, params) => {
    if (method !== "eth_getLogs") return undefined;
    await pause(60);
    const [first, last] = blocksOf(params);
    const kind = last - first >= 6 ? 0 : 1 + random(14);
    faults.add(Math.min(kind, 5));
    return (
      [
        {
          error: {
            code: -32005,
            message: "Block range exceeds the request limit. Upgrade to an archive plan",
          },
        },
        { status: 429 },
        "drop",
        "cut",
        { status: 503 },
      ] as const
    )[kind];
  });
  const { box, env } = busy.prepare(t, { RPC_URL_LOCAL: url });
  let server = await box.serve(env);
  const { job_id, table } = await server.call("rpc_scan_logs", {
    from_block: 0,
    event: "Transfer",
    sync_wait_seconds: 0,
  });
  for (const rows of [15_000, 55_000]) {
    await until(server, job_id, (scan) => scan.rows_written >= rows);
    await server.kill("SIGKILL");
    server = await box.serve(env);
    assert.equal((await server.call("rpc_list_scans")).scans[0].status, "partial");
    const sofar = await server.query(`/* partial scan */ SELECT count() FROM ${table}`);
    assert.ok(sofar.rows[0][0] > 0 && sofar.rows[0][0] < 100_000);
    assert.match(sofar.warnings[0], /has not completed/);
    await server.call("rpc_scan_resume", { job_id, sync_wait_seconds: 0 });
  }
  await until(server, job_id, (scan) => scan.status === "completed");
  const logs = await busy.ask<any[]>("eth_getLogs", { fromBlock: "0x0" });
  const expected = logs
    .map((log) =>
      [
        Number(log.blockNumber),
        Number(log.logIndex),
        log.transactionHash,
        log.address,
        ...log.topics,
        log.data,
        BigInt(log.data),
      ].join(" "),
    )
    .join("\n");
  const line =
    "concatWithSeparator(' ', toString(block_number), toString(log_index), tx_hash, address, topic0, topic1, topic2, data, toString(arg_value))";
  const whole = await server.query(
    `SELECT count(), lower(hex(keccak256(arrayStringConcat(arrayMap(x -> x.3, arraySort(groupArray((block_number, log_index, ${line})))), '\\n')))) FROM ${table}`,
  );
  assert.deepEqual(
    [whole.rows, whole.warnings],
    [[[100_000, keccak256(Buffer.from(expected)).slice(2)]], []],
  );
  assert.equal(faults.size, 6);
  assert.deepEqual([...new Set(seen.map(({ method }) => method))].sort(), [
    "eth_chainId",
    "eth_getBlockByNumber",
    "eth_getLogs",
  ]);
});

for (const place of ["files", "clickhouse", "postgres", "shared state"]) {
  const shop = shops.find((each) => each.engine === place);
  const settings = shop
    ? { ASSAY_URL: shop.url(), ASSAY_SCRATCH_URL: shop.url() }
    : place === "files"
      ? {}
      : { ASSAY_STATE_URL: shops[1].url() };

  test(`${place}: a running scan is read only on request, and survives a cancel and kills at any moment`, async (t) => {
    let allowed = 10;
    const { url } = await provider(t, chain.url, async (method, params) => {
      for (
        let tries = 0;
        method === "eth_getLogs" && blocksOf(params)[1] > allowed && tries < 3000;
        tries++
      )
        await pause(5);
      return undefined;
    });
    const { box, env } = chain.prepare(t, {
      ...settings,
      RPC_URL_LOCAL: url,
      RPC_SCAN_LOG_INIT_CHUNK_BLOCKS: "1",
      RPC_SCAN_INSERT_BATCH_ROWS: "10",
    });
    let server = await box.serve(env);
    const { job_id, table, source } = await server.call("rpc_scan_logs", {
      ...TRANSFERS,
      sync_wait_seconds: 0,
    });
    await until(server, job_id, (scan) => scan.progress.done === 11);
    const second = await box.serve(env);
    assert.equal((await second.failure("rpc_scan_resume", { job_id })).code, "INVALID_ARGUMENT");
    const count = { sql: `SELECT count(*) AS n FROM ${table}`, source };
    assert.match((await second.failure("execute_query", count)).message, /has not completed/);
    assert.ok((await second.rows(`${count.sql} /* partial scan */`, { source }))[0][0] > 0);
    const cancelled = await second.call("rpc_scan_cancel", { job_id });
    assert.deepEqual([cancelled.status, cancelled.summary.row_count], ["cancelled", 225]);
    for (const [tool, args] of Object.entries({
      execute_query: count,
      export_query: count,
      create_scratch_table: { ...count, name: "so_far" },
    }))
      assert.match((await second.failure(tool, args)).hint, /rpc_scan_resume/, tool);
    const random = seeded(3);
    for (; allowed < 38; allowed += 4) {
      await server.call("rpc_scan_resume", { job_id, sync_wait_seconds: 0 });
      await pause(random(40));
      await server.kill("SIGKILL");
      server = await box.serve(env);
      await until(server, job_id, (scan) => scan.status === "partial");
    }
    allowed = Infinity;
    const { status, summary, warnings } = await server.call("rpc_scan_resume", {
      job_id,
      sync_wait_seconds: 25,
    });
    assert.deepEqual(
      [status, summary.row_count, summary.distinct_rows, summary.top_values, warnings],
      ["completed", 1000, 1000, [{ top_value: token, row_count: 1000 }], []],
    );
    assert.deepEqual(await second.rows(`SELECT sum(arg_value) FROM ${table}`, { source }), [
      [sumOf(ALL)],
    ]);
    assert.equal(
      (
        await server.failure("create_scratch_table", {
          name: table.split(".")[1],
          sql: "SELECT 1",
          overwrite: true,
        })
      ).code,
      "NOT_ALLOWED",
    );
    await server.call("drop_scratch_table", { name: table.split(".")[1] });
    assert.equal((await server.call("rpc_scan_status", { job_id })).status, "expired");
    assert.equal(
      (await second.failure("execute_query", { sql: `SELECT 1 FROM ${table}`, source })).code,
      "NOT_FOUND",
    );
  });

  test(`${place}: an event's parameters become typed columns, and its text stays text`, async (t) => {
    const text = "a\tb\\N\n'\"\\";
    const from_block = (await chain.write(token, "Token", "note", ["tea", text, [text, ""]]))
      .blockNumber;
    const server = await chain.serve(t, settings);
    const event =
      "event Noted(string indexed subject, address author, string text, string[] tags, int change, bool open)";
    assert.deepEqual(
      await scanned(
        server,
        "rpc_scan_logs",
        { from_block, event },
        "SELECT arg_subject_hash, arg_author, arg_text, arg_tags, arg_change, arg_open FROM $T",
      ),
      [[keccak256(toHex("tea")), chain.sender, text, [text, ""], String(-(2n ** 255n)), 1]],
    );
    assert.deepEqual(
      await scanned(
        server,
        "rpc_scan_logs",
        { from_block, event: "Transfer" },
        'SELECT arg_to, arg_value, "arg_tokenId" IS NULL FROM $T WHERE "arg_tokenId" = 9',
      ).then((rows) => rows.map((row) => row.slice(0, 2))),
      [[account(2), null]],
    );
    assert.deepEqual(
      await scanned(
        server,
        "rpc_scan_logs",
        { from_block, contracts: [token], decode_abi_address: token },
        "SELECT event_name FROM $T ORDER BY log_index",
      ),
      [["Noted"], ["Quiet"], [""], [""]],
    );
    assert.deepEqual(
      await scanned(
        server,
        "rpc_scan_logs",
        { from_block, contracts: [account(5)] },
        "SELECT count(*) FROM $T",
      ),
      [[0]],
    );
  });
}

test("a block that the node refuses is reported, and read on resuming", async (t) => {
  let isBroken = true;
  const { url } = await provider(t, chain.url, (method, params) =>
    isBroken && method === "eth_getLogs" && blocksOf(params)[0] <= 17 && blocksOf(params)[1] >= 17
      ? { error: { code: -32000, message: `no logs for ${KEY}` } }
      : undefined,
  );
  const server = await chain.serve(t, { RPC_URL_LOCAL: url });
  const scan = await server.call("rpc_scan_logs", TRANSFERS);
  assert.deepEqual(
    [scan.status, scan.rows_written, scan.skipped.map((skip) => [skip.from_block, skip.to_block])],
    ["partial", 975, [[17, 17]]],
  );
  assert.match(scan.skipped[0].error, /no logs for …/);
  isBroken = false;
  const resumed = await server.call("rpc_scan_resume", { job_id: scan.job_id });
  assert.deepEqual(
    [resumed.status, resumed.summary.row_count, resumed.skipped],
    ["completed", 1000, []],
  );
});
