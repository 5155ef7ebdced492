// Scans of anvil, also through a provider that limits, refuses and drops requests.
import assert from "node:assert/strict";
import { test } from "node:test";
import { keccak256, toHex } from "viem";
import { flood } from "../../servers/anvil.ts";
import { account, ARTIFACTS, KEY, pause, provider, seeded, startChain } from "../support/chain.ts";
import { addToken, HttpServer } from "../support/http.ts";
import type { Conversation } from "../support/server.ts";
import { bothShops } from "../support/warehouses.ts";

const chain = await startChain();
const shops = await bothShops();
const token = await chain.deploy("Token");
await flood(chain, token, ARTIFACTS.Token, 40, 25);
const flooded = await chain.head();
const TRANSFERS = { from_block: 0, to_block: flooded, event: "Transfer(address,address,uint256)" };
const sumOf = (numbers: number[]) =>
  String(numbers.reduce((sum, n) => sum + ((BigInt(n) << 130n) | BigInt(n)), 0n));
const ALL = Array.from({ length: 1000 }, (_, n) => n);
const blocksOf = ([{ fromBlock, toBlock }]: any[]) => [Number(fromBlock), Number(toBlock)];

async function until(server: Conversation, job_id: string, holds: (scan: any) => boolean) {
  for (let tries = 0; tries < 6000; tries++, await pause(10)) {
    const scan = (await server.call("rpc_list_scans")).scans.find((each) => each.job_id === job_id);
    if (holds(scan)) return scan;
    assert.match(scan.status, /pending|running/, scan.note);
  }
  assert.fail("The scan never got there.");
}

async function scanned(server: Conversation, tool: string, args: object, sql: string) {
  const scan = await server.call(tool, { sync_wait_seconds: 25, ...args });
  assert.equal(scan.status, "completed", scan.note);
  assert.ok(scan.summary, scan.warnings.join());
  return server.rows(sql.replace("$T", scan.table), { source: scan.source });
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
    const sofar = await server.query(`SELECT count() FROM ${table}`);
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

  test(`${place}: a scan is read while it runs, and survives a cancel and kills at any moment`, async (t) => {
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
    assert.ok((await second.rows(`SELECT count(*) FROM ${table}`, { source }))[0][0] > 0);
    const cancelled = await second.call("rpc_scan_cancel", { job_id });
    assert.deepEqual([cancelled.status, cancelled.summary.row_count], ["cancelled", 225]);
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
  ] as const)
    assert.match(
      (await server.failure("execute_query", { sql: `SELECT ${value} FROM ${table}` })).message,
      cause,
    );
  const { warnings } = await server.query(
    `SELECT arg_amount FROM ${table} WHERE arg_who = '0x${"A".repeat(40)}'`,
  );
  assert.match(warnings.join(), /lower case/);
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
  assert.match((await server.as(ann).query(`SELECT 1 FROM ${table}`)).warnings[0], /reorganised/);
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
    assert.equal(seen.filter(({ method }) => method === "eth_call").length, multicall ? 1 : 100);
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
