// Scans of anvil's calls, storage, code and traces.
import assert from "node:assert/strict";
import { test } from "node:test";
import { keccak256 } from "viem";
import { account, provider } from "../support/chain.ts";
import { chain, scanned, token } from "./scans_setup.ts";

test("calls are batched, or sent alone, and a failure is never a zero", async (t) => {
  const address = await chain.deploy("Token");
  const batcher = await chain.deploy("Batcher");
  await chain.write(address, "Token", "mint", [account(0x20), 2n ** 255n]);
  const block = await chain.head();
  await chain.write(address, "Token", "mint", [account(0x20), 1n]);
  for (const multicall of [batcher, undefined]) {
    const { url, seen } = await provider(t, chain.url);
    const server = await chain.serve(t, {
      RPC_URL_LOCAL: url,
      RPC_SCAN_MULTICALL_ADDRESS: multicall,
    });
    const balances = {
      function: "balanceOf(address)(uint256)",
      args: ["{address}"],
      to: address,
      alias: "held",
    };
    const address_sql = "SELECT leftPad(lower(hex(number + 1)), 40, '0') FROM numbers(100)";
    assert.deepEqual(
      await scanned(
        server,
        "rpc_batch_call",
        { calls: [balances], address_sql, block },
        "SELECT count(), sum(held_success), sum(held_out_0), max(block_number) FROM $T",
      ),
      [[100, 100, String(2n ** 255n), block]],
    );
    assert.equal(seen.filter(({ method }) => method === "eth_call").length, multicall ? 2 : 100);
    assert.deepEqual(
      await scanned(
        server,
        "rpc_batch_call",
        { calls: [{ ...balances, function: "heavy(address)(uint)" }], address_sql },
        "SELECT held_success, held_out_0, count() FROM $T GROUP BY 1, 2 ORDER BY 1",
      ),
      [
        [0, null, 1],
        [1, 124750, 99],
      ],
    );
    const calls = [
      { function: "totalSupply()" },
      { function: "fail(uint256)(uint256)", args: [0] },
    ];
    assert.deepEqual(
      await scanned(
        server,
        "rpc_batch_call",
        { calls, addresses: [address, chain.sender] },
        "SELECT length(totalSupply_out_raw), fail_out_0, fail_error FROM $T ORDER BY totalSupply_success",
      ),
      [
        [null, null, "It returned nothing: there may be no contract."],
        [66, null, 'It reverted with "not today".'],
      ],
    );
    assert.match(
      (
        await server.failure("rpc_batch_call", {
          calls: [balances, balances],
          addresses: [address],
        })
      ).message,
      /Two columns/,
    );
    assert.match(
      (
        await server.failure("rpc_batch_call", {
          calls: [{ ...balances, args: [] }],
          addresses: [address],
        })
      ).message,
      /takes 1/,
    );
  }
});

test("storage and code are read at a block, and blocks are found by time and by change", async (t) => {
  const proxy = await chain.deploy("SlotProxy");
  const born = await chain.head();
  await chain.write(proxy, "SlotProxy", "upgrade", [token]);
  const time =
    Number((await chain.ask<any>("eth_getBlockByNumber", "latest", false)).timestamp) + 5000;
  await chain.ask("evm_setNextBlockTimestamp", time);
  await chain.write(proxy, "Token", "mint", [account(1), 2n ** 200n]);
  await chain.ask("anvil_mine", "0x9");
  const server = await chain.serve(t);
  assert.deepEqual(
    await scanned(
      server,
      "rpc_read_storage",
      { addresses: [proxy], slots: [1, "0x0", "1"] },
      "SELECT value_uint, value_address FROM $T ORDER BY slot",
    ),
    [
      [0, account(0)],
      [String(2n ** 200n), ""],
    ],
  );
  const code = await chain.ask<`0x${string}`>("eth_getCode", proxy, "latest");
  assert.deepEqual(
    await scanned(
      server,
      "rpc_get_code",
      { addresses: [proxy, account(0x99)], store_bytecode: true },
      "SELECT has_code, code_hash, eip1967_impl, bytecode FROM $T ORDER BY has_code",
    ),
    [
      [0, "", "", "0x"],
      [1, keccak256(code), token, code],
    ],
  );
  assert.equal(
    (
      await server.call("rpc_find_block", {
        kind: "timestamp",
        timestamp: new Date((time - 100) * 1000).toISOString(),
      })
    ).found_block,
    born + 2,
  );
  assert.equal(
    (await server.failure("rpc_find_block", { kind: "timestamp", timestamp: "2100-01-01" })).code,
    "NOT_FOUND",
  );
  assert.equal(
    (await server.call("rpc_find_block", { kind: "storage_change", addresses: [proxy], slot: 1 }))
      .results[0].found_block,
    born + 2,
  );
  const addresses = [proxy, token, ...Array.from({ length: 20 }, (_, n) => account(0x500 + n))];
  assert.deepEqual(
    await scanned(
      server,
      "rpc_find_block",
      { kind: "deployment", addresses },
      "SELECT found_block, count() FROM $T GROUP BY 1 ORDER BY 1",
    ),
    [
      [1, 1],
      [born, 1],
      [null, 20],
    ],
  );
});

test("net flows count the whole call tree and nothing that was undone, by either API", async (t) => {
  const payer = await chain.deploy("Payer");
  const [deep, undone] = [account(0xdee9), account(0x0ff)];
  const { transactionHash: tx_hash, blockNumber } = await chain.write(
    payer,
    "Payer",
    "spread",
    [deep, undone],
    { value: "0x3e8" },
  );
  const missing = { error: { code: -32601, message: "Method not found" } };
  for (const lacks of [/^debug/, /^trace/]) {
    const { url } = await provider(t, chain.url, (method) =>
      lacks.test(method) ? missing : undefined,
    );
    const server = await chain.serve(t, { RPC_URL_LOCAL: url });
    const traced = await server.call("rpc_trace_transaction", {
      tx_hash,
      max_depth: 1,
      store: true,
    });
    const nets = Object.fromEntries(
      traced.net_flows.map(({ address, net_wei }) => [address, net_wei]),
    );
    assert.deepEqual(
      [
        nets[chain.sender],
        nets[payer],
        nets[deep],
        nets[undone],
        traced.net_flows.length,
        traced.truncated,
      ],
      [-1000, 924, 5, undefined, 64, true],
    );
    for (const address of Object.keys(nets))
      if (address !== chain.sender)
        assert.equal(nets[address], Number(await chain.ask("eth_getBalance", address, "latest")));
    assert.deepEqual(
      await server.rows(
        `SELECT count(), min(block_number), sumIf(value_wei, success) FROM ${traced.scan.table}`,
      ),
      [[traced.call_count, Number(blockNumber), 1076]],
    );
  }
  const server = await chain.serve(t);
  const transfers = (args: object) =>
    scanned(
      server,
      "rpc_scan_traces",
      { from_block: 0, to_block: "latest", ...args },
      "SELECT count(), sum(value_wei), sum(success) FROM $T",
    );
  assert.deepEqual(await transfers({}), [[63, 1076, 63]]);
  assert.deepEqual(await transfers({ from_addresses: [payer], min_value_wei: 2 }), [[2, 16, 2]]);
  assert.deepEqual(await transfers({ from_addresses: [payer, token], to_addresses: [undone] }), [
    [0, 0, 0],
  ]);
  assert.deepEqual(await transfers({ to_addresses: [undone], include_failed: true }), [[1, 7, 0]]);
  const { url } = await provider(t, chain.url, (method) =>
    /trace/.test(method) ? missing : undefined,
  );
  const blind = await chain.serve(t, { RPC_URL_LOCAL: url });
  for (const [tool, args] of [
    ["rpc_trace_transaction", { tx_hash }],
    ["rpc_scan_traces", { from_block: 0, to_block: 5 }],
  ] as const)
    assert.match((await blind.failure(tool, args)).hint, /trace or debug API/);
});

test("no call of a batch sees what another has written, whatever the node", async (t) => {
  const to = await chain.deploy("Token", [], false);
  const batcher = await chain.deploy("Batcher");
  const calls = [
    { to, function: "mint(address,uint256)()", args: ["{address}", 5] },
    { to, function: "totalSupply()(uint256)" },
    { to, function: "caller()(address)" },
  ];
  const error = { code: -32602, message: "too many arguments, want at most 2" };
  for (const node of ["takes overrides", "refuses them", "ignores them"]) {
    const { url } = await provider(t, chain.url, async (method, params) => {
      if (method !== "eth_call" || params.length < 3 || node === "takes overrides") return;
      if (node === "refuses them") return { error };
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: params.slice(0, 2) });
      const headers = { "content-type": "application/json" };
      const reply = await fetch(chain.url, { method: "POST", headers, body });
      return { result: ((await reply.json()) as any).result };
    });
    const server = await chain.serve(t, {
      RPC_URL_LOCAL: url,
      RPC_SCAN_MULTICALL_ADDRESS: batcher,
    });
    assert.deepEqual(
      await scanned(
        server,
        "rpc_batch_call",
        { calls, addresses: [account(0x20), account(0x21)] },
        `SELECT sum(mint_success), sum(totalSupply_success), max(totalSupply_out_0),
          countIf(caller_out_0 = '${batcher.toLowerCase()}') FROM $T`,
      ),
      [[2, 2, 0, node === "takes overrides" ? 2 : 0]],
      node,
    );
  }
});
