// The installed program, away from the checkout.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";

test("after make install, any user runs the demo with no Node.js, and a server needs no engine", async (t) => {
  const box = new Sandbox(t);
  const prefix = path.join(box.root, "a prefix");
  const home = path.join(box.root, "user");
  execFileSync("ninja", ["-C", path.join(REPOSITORY, "build"), "notices"]);
  execFileSync("cmake", ["--install", path.join(REPOSITORY, "build"), "--prefix", prefix]);
  fs.mkdirSync(home);
  fs.chmodSync(box.root, 0o755);
  fs.chmodSync(home, 0o777);
  const run = (args: string[], env = {}) =>
    spawnSync(path.join(prefix, "bin/assay"), args, {
      cwd: home,
      env: { HOME: home, PATH: "/nowhere", ...env },
      encoding: "utf8",
      ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }),
    });

  const demo = run(["demo"]);
  assert.equal(demo.status, 0, demo.stderr);
  assert.ok(
    fs.existsSync(demo.stdout.trim().split("\n").at(-1)) && !demo.stdout.includes(REPOSITORY),
  );
  const notices = fs.readFileSync(path.join(prefix, "share/doc/assay/copyright"), "utf8");
  for (const name of [
    "echarts",
    "libchdb.so",
    "vega-datasets",
    "libpg-query-dev",
    "libcmark-gfm-dev",
  ])
    assert.ok(notices.includes(name), name);
  assert.equal(
    fs.readFileSync(path.join(prefix, "share/doc/assay/docs/assay.schema.json"), "utf8"),
    run(["reference", "schema"]).stdout,
  );
  const { version } = JSON.parse(fs.readFileSync(path.join(REPOSITORY, "server.json"), "utf8"));
  assert.equal(run(["--version"]).stdout, `assay ${version}\n`);

  fs.rmSync(path.join(prefix, "lib/assay/lib/libchdb.so"));
  const env = { ASSAY_URL: (await postgresShop()).url() };
  const call = (tool: string, args: object) =>
    JSON.parse(run(["call", tool, JSON.stringify(args)], env).stdout);
  assert.deepEqual(call("execute_query", { sql: "SELECT count(*) FROM t" }).rows, [[1000]]);
  assert.equal(call("export_query", { sql: "SELECT * FROM t" }).row_count, 1000);
  assert.equal(run(["doctor"], env).status, 0);
  const { code, message } = call("execute_query", { sql: "SELECT 1", source: "local" }).error;
  assert.ok(code === "UNAVAILABLE" && message.includes("libchdb.so"), message);
});
