// Finding and using ABIs, against anvil. Blockscout and Sourcify are stand-ins, built from their
// APIs' docs.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { encodeAbiParameters, getAddress, keccak256, parseAbiParameters, toHex } from "viem";
import { account, ARTIFACTS, provider, seeded } from "../support/chain.ts";
import { chain, echo, token } from "./contracts_setup.ts";

test("10,000 seeded values are encoded and decoded as viem does", async (t) => {
  const random = seeded(12);
  const bytes = (count: number) => toHex(Uint8Array.from({ length: count }, () => random(256)));
  const integer = (bits: number, isSigned: boolean) => {
    const edges = [
      0n,
      1n,
      -1n,
      2n ** 53n,
      2n ** 53n - 1n,
      1n - 2n ** 53n,
      2n ** BigInt(bits - 1),
      2n ** BigInt(bits - 1) - 1n,
    ];
    const value = random(3) ? BigInt(bytes(1 + random(32))) : edges[random(edges.length)];
    return isSigned ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
  };
  const typeOf = (depth: number): [string, () => any] => {
    const size = 1 + random(32);
    const choice = random(depth > 3 ? 7 : 11);
    if (choice < 2) return [`${choice ? "u" : ""}int${size * 8}`, () => integer(size * 8, !choice)];
    if (choice === 2) return ["address", () => getAddress(bytes(20))];
    if (choice === 3) return ["bool", () => random(2) === 1];
    if (choice === 4) return [`bytes${size}`, () => bytes(size)];
    if (choice === 5) return ["bytes", () => bytes(random(70))];
    if (choice === 6)
      return [
        "string",
        () =>
          Array.from({ length: random(40) }, () => [...'a0x["\\\n é漢🍵\0'][random(12)]).join(""),
      ];
    if (choice < 9) {
      const [item, make] = typeOf(depth + 1);
      const length = choice === 7 ? 1 + random(3) : undefined;
      return [`${item}[${length ?? ""}]`, () => Array.from({ length: length ?? random(4) }, make)];
    }
    const members = Array.from({ length: 1 + random(3) }, () => typeOf(depth + 1));
    return [`(${members.map(([name]) => name)})`, () => members.map(([, make]) => make())];
  };
  const plain = (value) =>
    Array.isArray(value)
      ? value.map(plain)
      : typeof value !== "bigint"
        ? value
        : Number.isSafeInteger(Number(value))
          ? Number(value)
          : String(value);
  const { url, seen } = await provider(t, chain.url);
  const server = await chain.serve(t, { RPC_URL_LOCAL: url, ASSAY_MAX_RESPONSE_BYTES: "1000000" });
  for (let call = 0; call < 250; call++) {
    const types = Array.from({ length: 40 }, () => typeOf(0));
    const [list, values] = [types.map(([name]) => name).join(","), types.map(([, make]) => make())];
    const { value } = await server.call("contract_call_function", {
      address: echo,
      function_signature: `f(${list})(${list})`,
      args: plain(values),
    });
    assert.equal(
      seen.at(-1).params[0].data,
      keccak256(toHex(`f(${list})`)).slice(0, 10) +
        encodeAbiParameters(parseAbiParameters(list), values).slice(2),
    );
    assert.deepEqual(value, plain(values));
  }
});

test("each kind of proxy resolves, and an old block has the old implementation", async (t) => {
  const other = await chain.deploy("Other");
  const beacon = await chain.deploy("Beacon", [token], false);
  const slotted = await chain.deploy("SlotProxy");
  await chain.write(slotted, "SlotProxy", "upgrade", [token]);
  const clone = (target: string) =>
    `0x363d3d373d3d3d363d73${target.slice(2)}5af43d82803e903d91602b57fd5bf3`;
  await chain.ask("anvil_setCode", account(0xc10e), clone(token));
  const proxies = [
    [account(0xc10e), "eip1167"],
    [slotted, "eip1967"],
    [await chain.deploy("BeaconProxy", [beacon], false), "beacon"],
    [await chain.deploy("FixedBeaconProxy", [beacon], false), "beacon"],
    [await chain.deploy("SafeLikeProxy", [token], false), "safe"],
  ];
  const server = await chain.serve(t);
  for (const [index, [address, kind]] of proxies.entries()) {
    await chain.write(address, "Token", "mint", [account(1), BigInt(index + 1)]);
    const found = await server.call("contract_explore", { address });
    assert.deepEqual(
      [found.proxy_kind, found.implementation_address, found.contract_name],
      [kind, getAddress(token), "Token"],
    );
    assert.equal(
      (await server.call("contract_call_function", { address, function_name: "totalSupply" }))
        .value,
      index + 1,
    );
  }
  assert.deepEqual(
    (await server.call("contract_explore", { address: slotted, target: "proxy" })).functions.map(
      (each) => each.name,
    ),
    ["upgrade"],
  );
  const minted = await chain.write(slotted, "Token", "mint", [account(1), 8n]);
  await chain.write(slotted, "SlotProxy", "upgrade", [other]);
  assert.equal(
    (await server.call("contract_call_function", { address: slotted, function_name: "version" }))
      .value,
    2,
  );
  assert.equal(
    (
      await server.call("contract_call_function", {
        address: slotted,
        function_name: "totalSupply",
        block_identifier: minted.blockNumber,
      })
    ).value,
    10,
  );
  assert.equal(
    (await server.call("contract_decode_receipt_logs", { tx_hash: minted.transactionHash })).logs[0]
      .event,
    "Transfer",
  );
});

test("ABIs come from the folder, then a table, then Blockscout and Sourcify", async (t) => {
  const [inTable, inBlockscout, inSourcify, nowhere] = [
    await chain.deploy("Other", [], false),
    await chain.deploy("Other", [], false),
    await chain.deploy("Other", [], false),
    await chain.deploy("Other", [], false),
  ];
  const proxy = await chain.deploy("SafeLikeProxy", [nowhere], false);
  const { abi } = ARTIFACTS.Other;
  const answers = {
    [`/api/v2/smart-contracts/${inBlockscout}`]: { name: "Scouted", abi, implementations: [] },
    [`/server/v2/contract/31337/${getAddress(inSourcify)}?fields=abi,compilation,proxyResolution`]:
      { match: "match", abi, compilation: { name: "Sourced" } },
  };
  const asked = [];
  const services = http.createServer(
    ({ url }, response) => (
      asked.push(url),
      response.writeHead(answers[url] ? 200 : 404).end(JSON.stringify(answers[url] ?? {}))
    ),
  );
  await once(services.listen(0, "127.0.0.1"), "listening");
  t.after(() => (services.closeAllConnections(), services.close()));
  const base = `http://127.0.0.1:${(services.address() as any).port}`;
  const row = (contract: string, implementation: string, name: string, items = abi) =>
    JSON.stringify({
      contract_address: getAddress(contract),
      implementation_address: implementation,
      contract_name: name,
      abi_json: JSON.stringify(items),
    });
  const { box, env } = chain.prepare(
    t,
    {
      ASSAY_ABI_TABLE_LOCAL: "known",
      ASSAY_BLOCKSCOUT_URL_LOCAL: `${base}/api/v2/`,
      ASSAY_SOURCIFY_URL: `${base}/server`,
    },
    {
      "known.jsonl": [
        row(inTable, "", "Tabled"),
        row(token, "", "Hidden"),
        row(proxy, "", "Shell", []),
        row(proxy, nowhere, "Behind"),
      ].join("\n"),
    },
  );
  const server = await box.serve(env);
  const origin = async (address: string) => {
    const { contract_name, abi_source, function_count } = await server.call("contract_explore", {
      address,
    });
    return [contract_name, abi_source, function_count > 0].join();
  };
  for (let round = 0; round < 2; round++)
    for (const [address, expected] of [
      [token, "Token,folder,true"],
      [inTable, "Tabled,table,true"],
      [proxy, "Behind,table,true"],
      [inBlockscout, "Scouted,blockscout,true"],
      [inSourcify, "Sourced,sourcify,true"],
      [nowhere, ",,false"],
    ])
      assert.equal(await origin(address), expected);
  assert.equal(asked.length, 5);

  for (const text of [
    "\ufeff" + JSON.stringify({ abi }, null, 2).replaceAll("\n", "\r\n"),
    JSON.stringify({ status: "1", result: JSON.stringify(abi) }),
    '["function version() pure returns (uint)"]',
  ]) {
    box.write({ [`abis/31337/${nowhere}.JSON`]: text }, box.work);
    assert.equal(
      (await server.call("contract_call_function", { address: nowhere, function_name: "version" }))
        .value,
      2,
    );
  }
  box.write({ [`abis/31337/${nowhere}.JSON`]: "[{" }, box.work);
  assert.match(
    (await server.failure("contract_explore", { address: nowhere })).message,
    /The ABI file .* cannot be read/,
  );
});
