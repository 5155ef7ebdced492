// assay call, demo and doctor.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { namesOf, SHOP } from "../support/data.ts";
import { PROGRAM, Sandbox } from "../support/sandbox.ts";

const QUERY = JSON.stringify({ sql: "SELECT item, price FROM orders WHERE id < 3" });
const ROWS = [
  ["tea", 2.5],
  ["cake", 4],
];

test("call", async (t) => {
  const box = new Sandbox(t, SHOP);
  const call = (args: string[], input?: string) => {
    const { status, stdout, stderr } = box.run(["call", ...args], { input });
    assert.match(stdout, /^\{.*\}\n$/, stderr);
    return { status, ...JSON.parse(stdout) };
  };
  const onTerminal = (JSON_TEXT: string) => {
    const args = [
      "--quiet",
      "--return",
      "--command",
      '"$PROGRAM" call execute_query "$JSON_TEXT"',
      "/dev/null",
    ];
    const { status, stdout } = box.run(args, {
      program: "script",
      env: { PROGRAM, JSON_TEXT, ASSAY_LOG_LEVEL: "off" },
    });
    return { status, screen: stdout.replaceAll("\r\n", "\n") };
  };

  await t.test("prints one line of JSON, whose receipt outlasts the process", () => {
    const { status, rows, result_id } = call(["execute_query", QUERY]);
    assert.deepEqual([status, rows], [0, ROWS]);
    assert.deepEqual(call(["get_result", JSON.stringify({ result_id })]).rows, ROWS);
  });

  await t.test("takes its arguments from standard input, or none at all", () => {
    assert.deepEqual(call(["execute_query", "-"], QUERY).rows, ROWS);
    assert.deepEqual(namesOf(call(["list_databases"]).databases), ["default", "eu"]);
  });

  await t.test("exits 1 with the error as JSON", () => {
    const failure = (args: string[], input?: string) => {
      const { status, error } = call(args, input);
      return [status, error.code];
    };
    assert.deepEqual(failure(["execute_query", '{"sql": "DROP TABLE orders"}']), [
      1,
      "NOT_READ_ONLY",
    ]);
    assert.deepEqual(failure(["no_such_tool"]), [1, "NOT_FOUND"]);
    assert.deepEqual(failure(["execute_query", "SELECT 1"]), [1, "INVALID_ARGUMENT"]);
    assert.deepEqual(failure(["execute_query", "-"], " ".repeat((16 << 20) + 1)), [1, "TOO_LARGE"]);
  });

  await t.test("exits 2 when misused", () => {
    for (const args of [["call"], ["--no-such-flag"], ["reference", "nothing"]]) {
      const { status, stdout, stderr } = box.run(args);
      assert.deepEqual([status, stdout], [2, ""]);
      assert.match(stderr, /--help/);
    }
  });

  await t.test("prints a table on a terminal", () => {
    const { status, screen } = onTerminal(QUERY);
    assert.equal(status, 0);
    assert.deepEqual(screen.split("\n").slice(0, 4), [
      "item  price",
      "----  -----",
      "tea     2.5",
      "cake      4",
    ]);
    assert.match(screen, /\n2 rows in [\d.]+ s; receipt r_\w+\n$/);
  });

  await t.test("prints an error as text on a terminal", () => {
    const { status, screen } = onTerminal('{"sql": "DROP TABLE orders"}');
    assert.deepEqual(
      [status, screen.split("\n")[0]],
      [1, "NOT_READ_ONLY: DROP is not a read-only statement."],
    );
  });

  await t.test("lets no data send escape codes to a terminal", () => {
    const { screen } = onTerminal(
      JSON.stringify({ sql: "SELECT concat(char(27), '[31mred') AS text" }),
    );
    assert.deepEqual([screen.includes("[31mred"), screen.includes("\x1b")], [true, false]);
  });
});

test("demo answers its questions, credits its data, says how to connect and ends with a report", async (t) => {
  const box = new Sandbox(t, SHOP);
  // The user's own settings do not change what the demo serves.
  const env = { ASSAY_DATABASES: "eu" };
  const { status, stdout, stderr } = box.run(["demo"], { env });
  assert.equal(status, 0, stderr);
  for (const expected of [
    /Bureau of Transportation Statistics/,
    /Federal Aviation Administration/,
    /flights +default +Parquet +3000000 /,
    /ORD +Chicago +166341 +9\.3\n/,
    /2001-06-15 +16503 +26\.9\n/,
    /contradicted: "lower"\. .* ORD.* is 9\.30?, and .* DFW/,
    /DROP TABLE flights\n +NOT_READ_ONLY/,
  ]) {
    assert.match(stdout, expected);
  }

  const lines = stdout.trimEnd().split("\n");
  const report = fs.readFileSync(lines.at(-1), "utf8");
  assert.match(report, /class="figure cited"[^>]*>26\.9</);
  assert.doesNotMatch(report, /class="figure unverified/);
  assert.match(report, /<table/);
  const [prefix, command] = lines.find((line) => line.includes(" -- ")).split(" -- ");
  assert.equal(prefix, "claude mcp add assay");
  assert.match(command, / demo --serve$/);
  const server = await box.serve(env, ["sh", "-c", `exec ${command}`]);
  assert.deepEqual(namesOf((await server.call("list_tables")).tables), ["airports", "flights"]);
  assert.deepEqual(
    await server.rows("SELECT count(), (SELECT count() FROM airports) FROM flights"),
    [[3_000_000, 3376]],
  );
  const [, result_id] = stdout.match(/receipt (r_\w+)/);
  assert.deepEqual((await server.call("get_result", { result_id })).rows[0], [
    "ORD",
    "Chicago",
    166341,
    9.3,
  ]);
});

test("doctor", async (t) => {
  const box = new Sandbox(t, SHOP);

  await t.test("finds nothing to fix in a sound set-up", () => {
    const { status, stdout } = box.run(["doctor"]);
    assert.equal(status, 0);
    assert.match(
      stdout,
      /ok +The engine answers\.\n +(ok|note) +Confinement: .+\n(?: +ok +In \w+: .+\n)+ +ok +Tables: 2\.\n\nNothing to fix\.\n$/,
    );
  });

  await t.test("names the tables, and a column that stays text", () => {
    box.write({ "visits/days.csv": "day,n\n01/02/2024,1\n" }, box.work);
    const { status, stdout } = box.run(["doctor", "visits"]);
    assert.equal(status, 0);
    assert.match(stdout, /ok +In default: days\.\n +WARN +default\.days: .*day/);
    assert.match(stdout, /\nIt works\. Warnings to read: 1\.\n$/);
  });

  await t.test("names a file that cannot be read", () => {
    box.write({ "other/bad.json": "{" }, box.work);
    const { status, stdout } = box.run(["doctor", "other"]);
    assert.equal(status, 1);
    assert.match(stdout, /FIX +bad\.json cannot be read[^]*To fix: 1\.\n$/);
  });

  await t.test("says when the engine's library is missing", () => {
    const program = path.join(box.work, "assay");
    fs.copyFileSync(PROGRAM, program);
    const { status, stdout } = box.run(["doctor"], { program });
    assert.equal(status, 1);
    assert.match(stdout, /FIX .*libchdb\.so/);
  });
});
