// The contract tools, against anvil.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { encodeFunctionData, getAddress, keccak256, toHex } from "viem";
import { account, ARTIFACTS, KEY, provider, startChain } from "../support/chain.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import { chain, echo, token } from "./contracts_setup.ts";

const MOST = 2n ** 256n - 1n;
const ORDER = {
  id: 7,
  legs: [
    { who: getAddress(chain.sender), amounts: [-1, String(2n ** 100n)] },
    { who: account(0), amounts: [] },
  ],
  note: "naïve 🍵",
};
const WIRE_ORDER = {
  ...ORDER,
  legs: ORDER.legs.map((leg) => ({ ...leg, amounts: leg.amounts.map(BigInt) })),
};
const word = (number: number | bigint) => number.toString(16).padStart(64, "0");

test("a getter is read exactly, with a receipt that a report can cite", async (t) => {
  const server = await chain.serve(t);
  const read = async (function_name: string, args = [], rest = {}) =>
    (await server.call("contract_call_function", { address: token, function_name, args, ...rest }))
      .value;
  const explored = await server.call("contract_explore", {
    address: token.toUpperCase().replace("X", "x"),
    include_abi: true,
  });
  assert.deepEqual(
    [
      explored.address,
      explored.contract_name,
      explored.abi_source,
      explored.proxy_kind,
      explored.abi,
    ],
    [getAddress(token), "Token", "folder", null, ARTIFACTS.Token.abi],
  );
  assert.deepEqual(
    [explored.functions[0].signature, explored.events.length, explored.errors[0].name],
    ["balanceOf(address)", 3, "Short"],
  );
  assert.deepEqual(await read("limits"), { most: String(MOST), least: String(-(2n ** 255n)) });
  assert.deepEqual(await read("same", [ORDER]), ORDER);
  assert.deepEqual(await read("same", [JSON.stringify([7, ORDER.legs, ORDER.note])]), ORDER);
  assert.equal(await read("caller", [], { from_address: chain.sender }), getAddress(chain.sender));
  assert.deepEqual(
    [
      await read("kind", [256]),
      await read("kind", [true, "false"]),
      await read("", [1], { function_signature: "kind(uint8)" }),
    ],
    ["large", "two", "small"],
  );
  assert.deepEqual(
    (
      await server.call("contract_call_function", {
        address: echo,
        function_signature: "f(fixed,ufixed8x1,uint)(fixed,ufixed8x1,uint)",
        args: ["-1.25", 25.5, "1e18"],
      })
    ).value,
    ["-1.25", "25.5", "1000000000000000000"],
  );

  const before = await chain.head();
  await chain.write(token, "Token", "mint", [account(0xaa), 4321n]);
  assert.equal(await read("balanceOf", [account(0xaa)], { block_identifier: before }), 0);
  const { result_id } = await server.call("contract_call_function", {
    address: token,
    function_name: "balanceOf",
    args: [account(0xaa)],
  });
  assert.match(
    (await server.call("get_result", { result_id })).sql,
    new RegExp(`balanceOf.* at block ${before + 1}`),
  );
  const report = await server.call("generate_report", {
    title: "Held",
    content_markdown: `It holds {{value:${result_id} value}}.`,
  });
  assert.match(fs.readFileSync(report.path, "utf8"), /4,321/);
});

test("bad input and reverts name their cause", async (t) => {
  const server = await chain.serve(t);
  const wrongCase = getAddress(token).replace(/[a-f]/, (letter) => letter.toUpperCase());
  for (const [args, code, message] of [
    [{ address: "0x12", function_name: "owner" }, "INVALID_ARGUMENT", /not an address/],
    [{ address: wrongCase, function_name: "owner" }, "INVALID_ARGUMENT", /checksum/],
    [{ address: account(0xdead), function_name: "owner" }, "NOT_FOUND", /no code/],
    [{ address: echo, function_name: "owner" }, "NOT_FOUND", /No ABI.*ASSAY_ABI_DIR/],
    [{ function_name: "totalSuply" }, "NOT_FOUND", /totalSupply\(\)/],
    [{ function_name: "kind", args: [1] }, "INVALID_ARGUMENT", /ambiguous.*kind\(uint8\)/],
    [{ function_name: "mint", args: [token, 1] }, "NOT_READ_ONLY", /nonpayable/],
    [
      { function_signature: "mint(address,uint)()", args: [token, 1] },
      "NOT_READ_ONLY",
      /nonpayable/,
    ],
    [{ function_name: "balanceOf" }, "INVALID_ARGUMENT", /takes 1 arguments/],
    [{ function_signature: "kind(uint8)", args: [256] }, "INVALID_ARGUMENT", /out of range/],
    [{ function_signature: "kind(uint256)", args: [-1] }, "INVALID_ARGUMENT", /out of range/],
    [
      { function_signature: "kind(uint256)", args: [String(MOST + 1n)] },
      "INVALID_ARGUMENT",
      /out of range/,
    ],
    [{ function_signature: "kind(uint256)", args: [1.5] }, "INVALID_ARGUMENT", /decimal places/],
    [{ function_signature: "kind(uint256)", args: [1.2345e30] }, "INVALID_ARGUMENT", /rounded/],
    [{ function_signature: "f(uint7)(bool)" }, "INVALID_ARGUMENT", /no ABI type/],
    [{ function_signature: `f(${"(".repeat(5000)}` }, "INVALID_ARGUMENT", /less nesting/],
    [{ function_signature: "limits()(uint256)" }, "INVALID_ARGUMENT", /By its ABI/],
    [
      { address: echo, function_signature: "f(uint)(uint8)", args: [256] },
      "QUERY_FAILED",
      /is no uint8/,
    ],
    [{ function_name: "owner", block_identifier: 99_999_999 }, "NOT_FOUND", /no block 99999999/],
    [{ function_name: "owner", chain: "Ethereum" }, "NOT_FOUND", /RPC_URL_MAINNET/],
    [{ function_name: "fail", args: [0] }, "QUERY_FAILED", /reverted with "not today"/],
    [
      { function_name: "fail", args: [1] },
      "QUERY_FAILED",
      new RegExp(`Short\\(has="${MOST}", who="${getAddress(token)}"\\)`),
    ],
    [{ function_name: "fail", args: [2] }, "QUERY_FAILED", /division by zero/],
    [{ function_name: "fail", args: [3] }, "QUERY_FAILED", /no reason/],
  ] as const) {
    const error = await server.failure("contract_call_function", { address: token, ...args });
    assert.match(
      `${error.code} ${error.message} ${error.hint}`,
      new RegExp(`^${code} .*${message.source}`),
    );
  }
  const place = encodeFunctionData({
    abi: ARTIFACTS.Token.abi,
    functionName: "place",
    args: [WIRE_ORDER],
  });
  for (const [input_data, message] of [
    [place.slice(0, 200), /beyond|needed/],
    [place.slice(0, 10) + word(MOST) + place.slice(74), /an offset/],
    [place + "0", /not hexadecimal/],
    ["0x12345678", /selector 0x12345678/],
  ] as const)
    assert.match(
      (await server.failure("contract_decode_transaction_input", { address: token, input_data }))
        .message,
      message,
    );
  // 2,000 offsets that all point at one long value.
  const overlapping =
    word(32) + word(2000) + word(64_000).repeat(2000) + word(32_000) + "00".repeat(32_000);
  assert.match(
    (
      await server.failure("contract_call_function", {
        address: echo,
        function_signature: `f(bytes32[${overlapping.length / 64}])(bytes[])`,
        args: [overlapping.match(/.{64}/g).map((each) => `0x${each}`)],
      })
    ).message,
    /overlap/,
  );
});

test("a transaction's input and logs are decoded, and unknown logs come raw", async (t) => {
  const server = await chain.serve(t);
  const placed = await chain.write(token, "Token", "place", [WIRE_ORDER]);
  const input = await server.call("contract_decode_transaction_input", {
    tx_hash: placed.transactionHash,
  });
  assert.deepEqual(
    [input.function, input.arguments, input.warnings],
    ["place", { order: ORDER }, []],
  );
  const tx_hash = (await chain.write(token, "Token", "note", ["tea", "a\tb", ["x"]]))
    .transactionHash;
  const { logs } = await server.call("contract_decode_receipt_logs", { tx_hash });
  const author = getAddress(chain.sender);
  assert.deepEqual(
    logs.map((log) => [log.log_index, log.event, log.args]),
    [
      [
        0,
        "Noted",
        {
          subject_hash: keccak256(toHex("tea")),
          author,
          text: "a\tb",
          tags: ["x"],
          change: String(-(2n ** 255n)),
          open: true,
        },
      ],
      [1, "Quiet", { who: author, level: 3 }],
      [2, null, null],
      [3, null, null],
    ],
  );
  assert.deepEqual([logs[2].topics, logs[2].data], [[`0x${word(77)}`], "0x"]);
  assert.match(logs[3].decode_error, /has 3 topics, and this log has 4/);
  const page = await server.call("contract_decode_receipt_logs", {
    tx_hash,
    address: token,
    max_logs: 2,
    offset: 1,
  });
  assert.deepEqual([page.logs.map((log) => log.log_index), page.truncated], [[1, 2], true]);
  assert.deepEqual(
    (await server.call("contract_decode_receipt_logs", { tx_hash, address: echo })).logs,
    [],
  );
  assert.equal(
    (await server.failure("contract_decode_receipt_logs", { tx_hash: `0x${word(1)}` })).code,
    "NOT_FOUND",
  );
});

test("a history starts at deployment, scales exactly, and can be charted", async (t) => {
  const address = await chain.deploy("Token");
  const born = await chain.head();
  await chain.ask("anvil_setBlockTimestampInterval", 5);
  for (let step = 0; step < 4; step++)
    await chain.write(address, "Token", "mint", [account(1), 10n ** 24n + 1n]);
  const server = await chain.serve(t);
  const history = await server.call("contract_read_history", {
    address,
    function_name: "totalSupply",
    points: 3,
    decimals: 18,
  });
  assert.deepEqual(
    history.points.map(({ block, value, status }) => [block - born, value, status]),
    [
      [0, "0", "ok"],
      [2, "2000000.000000000000000002", "ok"],
      [4, "4000000.000000000000000004", "ok"],
    ],
  );
  await server.call("generate_chart", {
    result_id: history.result_id,
    chart_type: "line",
    x_field: "timestamp",
    y_field: "value",
  });
  const failing = await server.call("contract_read_history", {
    address,
    function_name: "fail",
    args: [0],
    since: "2020-01-01",
  });
  assert.deepEqual(
    [...new Set(failing.points.map(({ value, status }) => `${value} ${status}`))],
    ["null reverted"],
  );
  assert.match(failing.warnings.join(), /5 of the 5 points.*not today/);
});

test("a node without history says what to set, and an archive node is then used", async (t) => {
  const pruned = await startChain(["--prune-history"], t);
  const address = await pruned.deploy("Token");
  await pruned.ask("anvil_mine", "0x5");
  const server = await pruned.serve(t);
  for (const [tool, args] of [
    ["contract_call_function", { address, function_name: "owner", block_identifier: 2 }],
    ["contract_read_history", { address, function_name: "owner" }],
    ["rpc_get_code", { addresses: [address], block: 2 }],
  ] as const)
    assert.match((await server.failure(tool, args)).hint, /RPC_URL_LOCAL_ARCHIVE/);
  const [recent, archive] = [await provider(t, chain.url), await provider(t, chain.url)];
  const both = await chain.serve(t, {
    RPC_URL_LOCAL: undefined,
    GNOSIS_RPC_URL: recent.url,
    GNOSIS_ARCHIVE_RPC_URL: archive.url,
  });
  const { warnings } = await both.call("contract_call_function", {
    address: token,
    function_name: "owner",
    block_identifier: 2,
    chain: 100,
  });
  assert.deepEqual(
    [recent, archive].map(({ seen }) => seen.some(({ method }) => method === "eth_call")),
    [false, true],
  );
  assert.match(warnings[0], /chain id 31337/);
});

test("a node of another chain is refused under a known chain's key", async (t) => {
  const mainnet = await provider(t, chain.url, (method) =>
    method === "eth_chainId" ? { result: "0x1" } : undefined,
  );
  const server = await chain.serve(t, { RPC_URL_BASE: mainnet.url, RPC_URL_MAINNET: mainnet.url });
  const args = { address: token, function_name: "owner" };
  const error = await server.failure("contract_call_function", { ...args, chain: "base" });
  assert.match(error.message, /has the chain id 1, while Base's is 8453/);
  assert.match(error.hint, /RPC_URL_BASE/);
  const read = await server.call("contract_call_function", { ...args, chain: "mainnet" });
  assert.deepEqual(read.warnings, []);
});

test("a URL's key reaches no error, log or diagnosis", async (t) => {
  const verdicts = [
    { error: { code: -32000, message: `bad key ${KEY} at /v2/${KEY.toUpperCase()}` } },
    { status: 401 },
    { status: 429 },
    { status: 502 },
    "drop",
    "cut",
    { result: "nonsense" },
  ] as const;
  let verdict;
  const { url } = await provider(t, chain.url, () => verdict);
  const { box, env } = chain.prepare(t, {
    RPC_URL_LOCAL: `${url}?apikey=${KEY}`,
    RPC_MAX_RETRIES: "1",
    ASSAY_LOG_LEVEL: "debug",
  });
  const server = await box.serve(env);
  for (verdict of verdicts)
    assert.equal(
      (await server.failure("contract_explore", { address: token })).code,
      "UNAVAILABLE",
    );
  await server.call("list_chains");
  await server.call("system_status");
  const audit = fs
    .readdirSync(path.join(box.home, "security_audit"))
    .map((name) => fs.readFileSync(path.join(box.home, "security_audit", name), "utf8"));
  const commands = [
    box.run(["doctor"], { env }),
    box.run(["connect", "cursor"], { env }),
    box.run(["doctor"], { env: { RPC_URL_LOCAL: `ftp://host/${KEY}` } }),
  ];
  assert.match(commands[0].stdout, /ASSAY_RPC_URL_LOCAL/);
  assert.ok(
    !JSON.stringify([server.received, server.stderr, audit, commands]).toLowerCase().includes(KEY),
  );
});

test("the tools come only with a node, and the scans only when enabled", async (t) => {
  const names = async (env: object) =>
    (await (await serve(t, {}, env)).result("tools/list")).tools.map((tool) => tool.name);
  const chainTools = async (env: object) =>
    (await names({ ASSAY_TOOLSETS: "all", ...env })).filter((name) =>
      /^(rpc_|list_chains)|contract/.test(name),
    ).length;
  assert.deepEqual(
    [
      await chainTools({ RPC_SCAN_ENABLED: "true", RPC_URL_FEED: "wss://127.0.0.1" }),
      await chainTools({ RPC_URL_BASE: chain.url }),
      await chainTools({ GNOSIS_RPC_URL: chain.url, RPC_SCAN_ENABLED: "true" }),
    ],
    [0, 7, 18],
  );
  const { tools } = await (await serve(t, {}, { RPC_URL_BASE: chain.url })).result("tools/list");
  assert.ok(
    tools.length <= 20 &&
      JSON.stringify(tools).length <= 14_000 &&
      tools.some((tool) => tool.name === "contract_call_function"),
  );
  const two = await new Sandbox(t).serve({ RPC_URL_BASE: chain.url, RPC_URL_MY_NET: chain.url });
  assert.match((await two.failure("contract_explore", { address: token })).hint, /base, my_net/);
  assert.equal(
    (await two.call("contract_explore", { address: token, chain: "31337" })).chain,
    "my_net",
  );
});
