// The pack's SQL on a real ClickHouse, whose tables have the columns of dbt-cerebro's.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import zlib from "node:zlib";
import { Sandbox, serve } from "../support/sandbox.ts";
import { clickHouseShop } from "../support/warehouses.ts";

const [USDC, GNO, ANN, BOB] = [
  "0xddafbb505ad214d7b80b1f830fccc89b60fb7a83",
  "0x9c58bacc331c9aa871afd802db6379a98e80cedb",
  `0x${"a".repeat(40)}`,
  `0x${"b".repeat(40)}`,
];
const SHOUTED = `0x${"A".repeat(40)}`;
const TABLES = {
  "consensus.validators (slot UInt64, validator_index UInt32, balance UInt64, effective_balance UInt64, status String, slot_timestamp DateTime64(0, 'UTC'), insert_version UInt64)":
    "(1, 7, 1, 1, 'a', '2024-03-01 01:00:00', 1), (2, 7, 5, 5, 'a', '2024-03-01 23:00:00', 1), (2, 7, 32000000001, 32000000000, 'a', '2024-03-01 23:00:00', 2), (2, 8, 9, 9, 'a', '2024-03-01 23:00:00', 1)",
  "consensus.withdrawals (withdrawal_index UInt64, validator_index UInt64, address String, amount UInt64, slot_timestamp DateTime64(0, 'UTC'), insert_version UInt64)":
    "(1, 7, 'x', 8000000000, '2024-03-01 01:00:00', 1), (1, 7, 'x', 8000000000, '2024-03-01 01:00:00', 2), (2, 7, 'x', 8000000000, '2024-03-01 02:00:00', 1), (0, 7, 'x', 1, '2023-12-31 02:00:00', 1)",
  "dbt.tokens_whitelist (address String, decimals UInt8, symbol String, date_start Date, date_end Nullable(Date))": `('${USDC.replace("dda", "DDA")}', 6, 'USDC', '2020-08-19', NULL), ('${GNO}', 18, 'GNO', '2020-08-23', NULL)`,
  "dbt.int_execution_transfers_whitelisted_daily (date Date, token_address String, symbol String, `from` String, `to` String, amount_raw Int256, transfer_count UInt64)": `('2024-03-01', '${USDC}', 'USDC', '${BOB}', '${ANN}', 2500000, 2), ('2024-03-01', '${USDC}', 'USDC', '${ANN}', '${BOB}', 1, 1), ('2024-03-01', '${GNO}', 'GNO', '${BOB}', '${ANN}', 1000000000000000000000001, 1), ('2024-03-01', '${BOB}', 'ZED', '${BOB}', '${ANN}', 5, 1), ('2024-03-01', '${GNO}', 'GNO', '${BOB}', '${BOB}', 9, 1)`,
  "dbt.int_execution_gpay_activity_daily (date Date, wallet_address String, action String, direction String, symbol String, amount Float64, amount_usd Float64, activity_count UInt64)": `('2024-03-01', '${ANN}', 'Payment', 'out', 'EURe', 10, 11, 2)`,
  "dbt.int_execution_pools_dex_liquidity_events (block_timestamp DateTime('UTC'), protocol String, pool_address String, provider String, event_type String, token_address String, token_symbol Nullable(String), amount Nullable(Float64), tx_from Nullable(String))":
    ["'mint'", "'burn'", "'collect'"]
      .map(
        (kind, at) =>
          `('2024-03-01 00:00:00', 'Swapr V3', 'p', '${ANN}', ${kind}, '${GNO}', 'GNO', ${8 >> at}, '${BOB}')`,
      )
      .join(),
  "dbt.int_bridges_flows_daily (date Date, bridge String, source_chain String, token String, direction String, volume_token Float64, volume_usd Float64, txs UInt64)":
    "('2024-03-01', 'hop', 'a', 'USDC', 'in', 1, 1, 1), ('2024-03-01', 'hop', 'b', 'USDC', 'in', 2, 2, 1), ('2024-03-01', 'omni', 'a', 'USDC', 'in', 4, 4, 1)",
  "dbt.contracts_GBCDeposit_events (block_timestamp DateTime64(0, 'UTC'), transaction_hash Nullable(String), log_index Nullable(UInt32), event_name String, decoded_params Map(String, Nullable(String)))":
    Array(2)
      .fill(
        "('2024-03-01 00:00:00', 't', 0, 'DepositEvent', {'pubkey': '0xkey', 'withdrawal_credentials': '0x01ab', 'amount': '0x0040597307000000'})",
      )
      .join(),
  "dbt.contracts_whitelist (address String, contract_type String)": `('${ANN}', 'UniswapV3Pool')`,
  "dbt.contracts_abi (contract_address String, implementation_address String, contract_name String)": `('${SHOUTED}', '', 'Pool')`,
  "crawlers_data.dune_labels (address String, label String)": `('${SHOUTED}', 'Tea 100% pool'), ('${BOB}', 'Other')`,
  "crawlers_data.dune_prices (block_date Date, symbol String)":
    "('2024-03-01', 'usdc'), ('2024-03-02', 'USDC')",
  "dbt.api_execution_transactions_cnt_daily (date Date, value UInt64)": "(today(), 1)",
  "dbt.api_consensus_staked_daily (date Date, value Float64)": "(today(), 1)",
  "dbt.int_execution_tokens_balances_daily (date Date, token_address String, address String, balance Float64)": `(today(), '${GNO}', 'x', 1)`,
};
const shop = await clickHouseShop();
for (const [table, values] of Object.entries(TABLES)) {
  await shop.sql(`CREATE DATABASE IF NOT EXISTS ${table.split(".")[0]}`);
  await shop.sql(`CREATE TABLE ${table} ENGINE = MergeTree ORDER BY tuple()`);
  await shop.sql(`INSERT INTO ${table.split(" ")[0]} VALUES ${values}`);
}
const PACK = { ASSAY_URL: shop.url(), ASSAY_PACKS: "gnosis" };

test("the seven tools scale each token by its own decimals, and count a repeated row once", async (t) => {
  const server = await serve(t, {}, PACK);
  const rows = async (tool: string, args: object) => (await server.call(tool, args)).rows;
  assert.deepEqual(await rows("get_validator_balance_history", { validator_index: 7 }), [
    ["2024-03-01", 2, "a", "1.00000000003125", "1"],
  ]);
  assert.deepEqual(await rows("get_validator_withdrawals", { validator_index: 7 }), [
    ["2024-03-01", "x", 2, "0.5"],
  ]);
  assert.deepEqual(
    (await rows("get_token_transfers_for_address", { address: SHOUTED })).map((row) => [
      row[1],
      row[3],
      row[4],
      row[7],
    ]),
    [
      ["GNO", "1000000.000000000000000001", "0", 1],
      ["USDC", "2.5", "0.000001", 3],
      ["ZED", null, null, 1],
    ],
  );
  assert.equal(
    (await rows("get_token_transfers_for_address", { address: ANN, token_symbol: "usdc" })).length,
    1,
  );
  for (const [tool, name] of [
    ["get_token_transfers_for_address", "address"],
    ["get_gpay_wallet_activity", "wallet_address"],
  ])
    assert.match(
      (await server.failure(tool, { [name]: ANN.slice(2) })).message,
      /40 hexadecimal digits/,
    );
  assert.deepEqual(await rows("get_gpay_wallet_activity", { wallet_address: SHOUTED }), [
    ["2024-03-01", "Payment", "out", "EURe", 10, 11, 2],
  ]);
  assert.deepEqual(
    (await rows("get_liquidity_providers_by_token", { token: "gno" }))[0].slice(4, 8),
    [8, 4, 4, 1],
  );
  assert.deepEqual(await rows("get_bridge_flows_by_token", { token: "usdc", bridge: "Hop" }), [
    ["2024-03-01", "hop", "USDC", "in", 3, 3, 2],
  ]);
  assert.deepEqual(
    (
      await rows("get_deposit_events", {
        start_date: "2024-03-01",
        withdrawal_credentials: "0x01AB",
      })
    ).map((row) => row.slice(3)),
    [["0xkey", "0x01ab", "1"]],
  );
});

test("the lookups join the pack's own rows to the warehouse's, and say what they could not read", async (t) => {
  const server = await serve(t, {}, PACK);
  assert.deepEqual((await server.call("resolve_address", { address_or_name: "0% P" })).labels, [
    { address: ANN, label: "Tea 100% pool" },
  ]);
  assert.equal(
    (await server.call("resolve_address", { address_or_name: "aave" })).contracts[0].name,
    "Aave v3 pool",
  );
  const { tokens, whitelist, prices, warnings } = await server.call("get_token_metadata", {
    symbol_or_address: USDC,
  });
  assert.deepEqual(
    [tokens[0].decimals, whitelist[0].symbol, prices[0].price_count, warnings],
    [6, "USDC", 2, []],
  );
  const filed = await server.call("search_models_by_address", { contract_address: ANN });
  assert.deepEqual(
    [filed.whitelist, filed.abis[0].contract_name, filed.labels.length, filed.warnings],
    [[{ contract_type: "UniswapV3Pool" }], "Pool", 1, []],
  );
  assert.deepEqual((await server.call("get_platform_constants")).parameters[0], {
    name: "chain_id",
    value: 100,
    note: null,
  });

  const narrow = await serve(t, {}, { ...PACK, ASSAY_DATABASES: "dbt" });
  assert.equal(
    (await narrow.failure("resolve_address", { address_or_name: ANN })).code,
    "NOT_ALLOWED",
  );
  const partial = await narrow.call("resolve_address", { address_or_name: "aave" });
  assert.deepEqual([partial.contracts[0].name, partial.labels], ["Aave v3 pool", null]);
  assert.match(partial.warnings[0], /labels is null because/);
  assert.equal((await narrow.call("list_custom_tools")).tools.length, 5);
  const box = new Sandbox(t);
  box.write(
    { "own.yaml": "tools:\n  - {name: get_deposit_events, description: Mine., sql: SELECT 42}" },
    box.work,
  );
  assert.deepEqual(
    (await (await box.serve({ ...PACK, CUSTOM_TOOLS_PATH: "own.yaml" })).call("get_deposit_events"))
      .rows,
    [[42]],
  );
  assert.deepEqual(
    (await (await box.serve({ ...PACK, CUSTOM_TOOLS_ENABLED: "false" })).call("list_custom_tools"))
      .tools,
    [],
  );
});

test("the resources can be read, and the cookbook's queries run", async (t) => {
  const server = await serve(t, {}, PACK);
  const read = async (uri: string) =>
    (await server.result("resources/read", { uri })).contents[0].text;
  const uris = (await server.result("resources/list")).resources
    .map(({ uri }) => uri)
    .filter((uri) => uri.startsWith("gnosis://"));
  assert.equal(uris.length, 6);
  for (const uri of uris) assert.match(await read(uri), /^# /);
  assert.match(await read("gnosis://source-tables/consensus"), /withdrawals/);
  const queries = [...(await read("gnosis://query-cookbook")).matchAll(/```sql\n([^`]*)/g)];
  assert.equal(queries.length, 5);
  for (const [, sql] of queries) await server.query(sql);
});

const reference = process.env.ASSAY_REFERENCE_DATA;
test("the pack's models are dbt-cerebro's", { skip: !reference }, async (t) => {
  const file = `${reference}/dbt-cerebro/manifest.json.gz`;
  const { nodes, sources } = JSON.parse(String(zlib.gunzipSync(fs.readFileSync(file))));
  const known = new Map<string, any>(
    Object.values<any>({ ...nodes, ...sources }).map((node) => [
      `${node.schema}.${node.name}`,
      node,
    ]),
  );
  for (const table of Object.keys(TABLES)) assert.ok(known.has(table.split(" ")[0]), table);
  const server = await serve(t, {}, { ...PACK, ASSAY_DBT_MANIFEST: file });
  const read = async (uri: string) =>
    (await server.result("resources/read", { uri })).contents[0].text;
  const named = [
    ...(await read("gnosis://metric-definitions")).matchAll(/`((?:api|int|fct)_\w+)`/g),
  ];
  assert.notEqual(named.length, 0);
  for (const [, model] of named) assert.ok(known.has(`dbt.${model}`), model);
  assert.match(await read("gnosis://dbt-modules/bridges"), /int_bridges_flows_daily/);
  const { models } = await server.call("search_models_by_address", {
    contract_address: "0x0b98057ea310f4d31f2a452b414647007d1645d9",
  });
  assert.ok(models.some(({ name }) => name === "contracts_GBCDeposit_events"));
});

test("the published artifacts are asked for only when the pack is on", async (t) => {
  // Every https request ends at this proxy, which refuses it.
  const asked = [];
  const proxy = http
    .createServer()
    .on("connect", ({ url }, socket) => (asked.push(url), socket.end("HTTP/1.1 403 No\r\n\r\n")));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  const env = {
    ASSAY_URL: shop.url(),
    ASSAY_DATA: undefined,
    https_proxy: `http://127.0.0.1:${(proxy.address() as any).port}`,
  };
  for (const off of [{}, { ASSAY_PROFILE: "cerebro", ASSAY_PACKS: "none" }])
    await (await serve(t, {}, { ...env, ...off })).attempt("search_models", { query: "gas" });
  assert.deepEqual(asked, []);
  await (
    await serve(t, {}, { ...env, ASSAY_PROFILE: "cerebro" })
  ).attempt("search_models", { query: "gas" });
  assert.ok(asked.includes("gnosischain.github.io:443"));
});
