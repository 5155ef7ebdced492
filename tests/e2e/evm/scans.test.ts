// Scans of anvil's logs: filters, limits and refusals.
import assert from "node:assert/strict";
import { test } from "node:test";
import { flood } from "../../servers/anvil.ts";
import { account, ARTIFACTS, pause, provider, startChain } from "../support/chain.ts";
import { addToken, HttpServer } from "../support/http.ts";
import { ALL, chain, flooded, scanned, sumOf, token, TRANSFERS } from "./scans_setup.ts";

test("logs are filtered by topics, and by addresses from a list, a query or another scan", async (t) => {
  const server = await chain.serve(
    t,
    { RPC_SCAN_ADDRESS_BATCH: "2" },
    { "wallets.csv": `who\n${[3, 4, 4, 9, 11, 12].map(account).join("\n")}` },
  );
  const sum = (args: object) =>
    scanned(server, "rpc_scan_logs", { ...TRANSFERS, ...args }, "SELECT sum(arg_value) FROM $T");
  assert.deepEqual(
    await sum({ filter_arg: "from", filter_address_sql: "SELECT who FROM wallets" }),
    [[sumOf(ALL.filter((n) => [3, 4, 9, 11, 12].includes((n % 50) + 1)))]],
  );
  const { table } = await server.call("rpc_get_code", { addresses: [account(2)] });
  assert.deepEqual(
    await sum({ filter_arg: "to", filter_address_sql: `SELECT address FROM ${table}` }),
    [[sumOf(ALL.filter((n) => n % 7 === 1))]],
  );
  assert.deepEqual(
    await scanned(
      server,
      "rpc_scan_logs",
      { from_block: 0, to_block: flooded, topics: [null, [account(1), account(2)]] },
      "SELECT count() FROM $T",
    ),
    [[40]],
  );
  const from_block = (await chain.write(token, "Token", "note", ["", "", []])).blockNumber;
  const noted = {
    from_block,
    event: "Noted(string indexed, address author, string, string[], int, bool)",
    filter_arg: "author",
  };
  for (const [who, count] of [
    [chain.sender, 1],
    [token, 0],
  ])
    assert.deepEqual(
      await scanned(
        server,
        "rpc_scan_logs",
        { ...noted, filter_addresses: [who] },
        "SELECT count() FROM $T",
      ),
      [[count]],
    );
  for (const [args, message] of [
    [{ topics: [null] }, /Only one of/],
    [{ event: "Swap" }, /not known/],
    [{ to_block: 10 ** 9 }, /no block/],
    [{ from_block: 5, to_block: 4 }, /is after/],
    [{ filter_arg: "value", filter_addresses: [token] }, /no address named/],
    [{ filter_arg: "to", filter_address_sql: "SELECT 'tea'" }, /Row 1 of filter_address_sql/],
    [{ filter_arg: "to", filter_address_sql: "SELECT who, 1 FROM wallets" }, /2 columns/],
    [{ filter_arg: "to", filter_address_sql: "SELECT who FROM wallets WHERE 0" }, /no address/],
    [{ filter_arg: "to", filter_address_sql: "DROP TABLE wallets" }, /DROP|read/],
  ] as const)
    assert.match(
      (await server.failure("rpc_scan_logs", { ...TRANSFERS, ...args })).message,
      message,
    );
});

test("what would silently give a wrong figure is refused, or warned of", async (t) => {
  const [till, swapped, proxy] = [
    await chain.deploy("Till"),
    await chain.deploy("SwappedTill"),
    await chain.deploy("SlotProxy"),
  ];
  await chain.write(proxy, "SlotProxy", "upgrade", [till]);
  const from_block = Number((await chain.write(proxy, "Till", "pay", [10n])).blockNumber);
  await chain.write(till, "Till", "pay", [2n ** 256n - 1n]);
  await chain.write(proxy, "SlotProxy", "upgrade", [swapped]);
  const server = await chain.serve(t);
  assert.match(
    (
      await server.failure("rpc_scan_logs", {
        from_block: 0,
        contracts: [proxy],
        decode_abi_address: proxy,
      })
    ).message,
    new RegExp(`At block ${from_block + 2} an upgrade changed`),
  );
  const history = await server.call("contract_read_history", {
    address: proxy,
    function_name: "last",
    from_block,
  });
  assert.deepEqual(
    history.points.map(({ value }) => value),
    [null, null, 7],
  );

  const { table, rows_written, events } = await server.call("rpc_scan_logs", {
    from_block,
    contracts: [till],
    event: "Deposit",
  });
  assert.deepEqual(
    [rows_written, events],
    [1, ["event Deposit(address indexed who, uint256 amount, uint256 fee)"]],
  );
  for (const [value, cause] of [
    ["JSONExtractUInt(args_json, 'fee')", /misreads/],
    ["arg_fee = 123456789012345678901234", /as a float/],
    [`lower(address) != '' AND arg_who = '0x${"A".repeat(40)}'`, /lower case/],
  ] as const)
    assert.match(
      (await server.failure("execute_query", { sql: `SELECT ${value} FROM ${table}` })).message,
      cause,
    );
  const params = { till: `0x${till.slice(2).toUpperCase()}` };
  const where = `SELECT count() FROM ${table} WHERE address =`;
  assert.match(
    (await server.failure("execute_query", { sql: `${where} {till:String}`, params })).message,
    /lower case/,
  );
  assert.deepEqual(await server.rows(`${where} lower({till:String})`, { params }), [[1]]);
  const unindexed = await server.call("rpc_scan_logs", {
    ...TRANSFERS,
    event: "Transfer(address from, address to, uint value)",
    filter_arg: "to",
    filter_addresses: [account(1)],
  });
  assert.match(unindexed.warnings.join(), /could not be filtered.*Nothing matched/);
  assert.equal(
    (
      await server.failure("rpc_batch_call", {
        calls: [{ function: "pay(uint256)()", args: [1] }],
        addresses: [till],
      })
    ).code,
    "NOT_READ_ONLY",
  );

  for (const spoil of [(logs: any[]) => logs.slice(0, 1), (logs: any[]) => [...logs, ...logs]]) {
    let isSpoiled = false;
    const { url } = await provider(t, chain.url, async (method, params) => {
      if (method !== "eth_getLogs" || isSpoiled) return undefined;
      isSpoiled = true;
      return { result: spoil(await chain.ask(method, ...params)) };
    });
    assert.deepEqual(
      await scanned(
        await chain.serve(t, { RPC_URL_LOCAL: url }),
        "rpc_scan_logs",
        { from_block },
        "SELECT count() FROM $T",
      ),
      [[2]],
    );
  }
});

test("a scan stops at its row limit, fails on a reorganisation, expires, and is its caller's", async (t) => {
  const own = await startChain([], t);
  const address = await own.deploy("Token");
  const snapshot = await own.ask("evm_snapshot");
  await flood(own, address, ARTIFACTS.Token, 4, 10);
  const { box, env } = own.prepare(t, {
    RPC_SCAN_LOG_INIT_CHUNK_BLOCKS: "1",
    RPC_SCAN_MAX_ROWS_PER_JOB: "25",
  });
  const [ann, bob] = ["ann", "bob"].map((name) => addToken(box, name, ["--role=analyst"]));
  const server = await HttpServer.start(box, env);
  const { job_id, status, note, rows_written, table } = await server
    .as(ann)
    .call("rpc_scan_logs", { from_block: 0 });
  assert.deepEqual([status, rows_written], ["partial", 20]);
  assert.match(note, /more than 25 rows/);
  for (const tool of ["rpc_scan_status", "rpc_scan_cancel", "rpc_scan_resume"])
    assert.equal((await server.as(bob).failure(tool, { job_id })).code, "NOT_FOUND");
  await own.ask("evm_revert", snapshot);
  await flood(own, address, ARTIFACTS.Token, 4, 1);
  assert.match((await server.as(ann).call("rpc_scan_resume", { job_id })).note, /reorganised/);
  const spoiled = await server.as(ann).failure("execute_query", { sql: `SELECT 1 FROM ${table}` });
  assert.match(spoiled.message, /failed, so the rows of .* cannot be trusted/);
  await pause(900);
  await (await box.serve({ ...env, RPC_SCAN_SCRATCH_TTL_DAYS: "0.00001" })).call("rpc_list_scans");
  assert.deepEqual(
    [
      (await server.as(ann).call("rpc_scan_status", { job_id })).status,
      (await server.as(ann).call("list_scratch_tables")).tables,
    ],
    ["expired", []],
  );
});
