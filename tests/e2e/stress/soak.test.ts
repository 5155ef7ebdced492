// Mixed work from several callers over HTTP, during which memory and descriptors must stay flat.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { range } from "../support/data.ts";
import { childrenOf } from "../support/engine.ts";
import { IS_FULL, seeded } from "../support/faults.ts";
import {
  addToken,
  bearer,
  type HttpServer,
  makeReport,
  posting,
  querying,
  serveShop,
} from "../support/http.ts";
import { bothShops } from "../support/warehouses.ts";

// ThreadSanitizer's program cannot be the embedded engine, and its memory says nothing.
const IS_SANITIZED = process.env.ASSAY_STRESS === "threads";
const SECONDS = IS_FULL ? 600 : IS_SANITIZED ? 30 : 6;
const [clickhouse, postgres] = await bothShops();

function tasksOf(server: HttpServer, token: string, random: () => number) {
  const caller = server.as(token);
  const any = (below: number) => Math.floor(random() * below);
  const query = async (source: string, from: string) => {
    const n = 1 + any(3);
    const { rows, result_id } = await caller.query(
      `SELECT count(*) AS c${any(1e6)} FROM ${from} WHERE id <= ${n}`,
      { source },
    );
    assert.deepEqual(rows, [[n]]);
    await caller.call("get_result", { result_id });
  };
  return [
    () => query("default", "t"),
    () => query("clicks", "t"),
    () => (IS_SANITIZED ? query("default", "t") : query("local", "orders")),
    () =>
      caller.query(`SELECT n, repeat('x', 20) FROM ${postgres.series(any(5000))}`, {
        max_rows: 5000,
      }),
    () =>
      caller.failure("execute_query", {
        sql: ["DROP TABLE t", "SELECT nope FROM t", "SELECT ("][any(3)],
        source: ["default", "clicks"][any(2)],
      }),
    () => caller.call("search_data", { query: `names of orders ${any(100)}` }),
    () => caller.call("describe_table", { table: "t" }),
    () => caller.call("save_query", { name: `q${any(5)}`, sql: "SELECT 1", overwrite: true }),
    async () => {
      const { query_id } = await caller.background("start_query", { sql: "SELECT 1" });
      assert.equal(
        (await caller.background("get_query_results", { query_id, wait_seconds: 30 })).status,
        "completed",
      );
    },
    () =>
      any(10) === 0 &&
      assert.rejects(
        server.fetch("/mcp", {
          ...posting(querying(postgres.endless), bearer(token)),
          signal: AbortSignal.timeout(any(50)),
        }),
      ),
    async () => (await server.open("/sse", { headers: bearer(token) })).destroy(),
    () => server.fetch(["/metrics", "/health", "/reports/none"][any(3)]),
    async () =>
      any(20) === 0 &&
      server.fetch((await caller.call("export_query", { sql: "SELECT * FROM t" })).url),
    async () => {
      if (any(20) !== 0) return;
      const report = await makeReport(caller, "SELECT name AS item, id AS total FROM t LIMIT 20");
      assert.equal(await server.status(report.url), 200);
      fs.rmSync(report.path, { force: true });
    },
  ];
}

// Each of the engine's threads holds three files of /proc open, and its pool of threads grows with
// the busiest moment so far. So those files are left out, and the threads are counted instead.
function countDescriptors(pid: number) {
  return fs.readdirSync(`/proc/${pid}/fd`).filter((fd) => {
    try {
      return !/^\/proc\/\d+\/task\//.test(fs.readlinkSync(`/proc/${pid}/fd/${fd}`));
    } catch {
      return false; // It was closed meanwhile.
    }
  }).length;
}

function usageOf(pid: number) {
  const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
  return {
    pid,
    mebibytes: Number(/RssAnon:\s*(\d+)/.exec(status)[1]) / 1024,
    threads: Number(/Threads:\s*(\d+)/.exec(status)[1]),
    descriptors: countDescriptors(pid),
  };
}

const median = (numbers: number[]) => numbers.sort((a, b) => a - b)[numbers.length >> 1];

for (const state of IS_SANITIZED ? ["local", "shared"] : ["local"]) {
  test(`${SECONDS} s of mixed work, with ${state} state`, async (t) => {
    const env = {
      ASSAY_URL: postgres.url(),
      ASSAY_URL_CLICKS: clickhouse.url(),
      ASSAY_RESULT_MEGABYTES: "100",
      ...(IS_SANITIZED && { ASSAY_DATA: undefined, TSAN_OPTIONS: "halt_on_error=1" }),
      ...(state === "shared" && { ASSAY_STATE_URL: postgres.url() }),
    };
    const server = await serveShop(t, env);
    const tokens = range(3).map((n) => addToken(server.box, `caller${n}`, [], env));
    if (!IS_SANITIZED) await server.as(tokens[0]).query("SELECT 1", { source: "local" });
    const end = performance.now() + SECONDS * 1000;
    let done = 0;
    const workers = Promise.all(
      range(6).map(async (worker) => {
        const random = seeded(worker);
        const tasks = tasksOf(server, tokens[worker % tokens.length], random);
        for (; performance.now() < end; done++) {
          await tasks[Math.floor(random() * tasks.length)]();
          server.stderr = server.stderr.slice(-20_000);
        }
      }),
    );

    const samples: ReturnType<typeof usageOf>[][] = [];
    while (performance.now() < end) {
      await Promise.race([workers, sleep(SECONDS * 10)]).catch((error) =>
        assert.fail(`${error.stack}\n${server.stderr}`),
      );
      samples.push([server.process.pid, ...childrenOf(server.process.pid)].map(usageOf));
    }
    await workers;
    if (IS_SANITIZED) return;
    // The second quarter against the last: the first is for caches and pools to fill.
    const quarter = samples.length >> 2;
    for (const [at, name] of ["assay", "its engine"].entries()) {
      assert.equal(
        new Set(samples.slice(quarter).map((sample) => sample[at].pid)).size,
        1,
        `${name} was replaced`,
      );
      for (const measure of ["mebibytes", "threads", "descriptors"]) {
        const [early, late] = [samples.slice(quarter, 2 * quarter), samples.slice(-quarter)].map(
          (part) => median(part.map((sample) => sample[at][measure])),
        );
        t.diagnostic(`${name}, ${measure}: ${early.toFixed(1)}, then ${late.toFixed(1)}`);
        // In a few seconds, memory and the pools of threads are still warming up.
        if (IS_FULL || measure === "descriptors")
          assert.ok(
            late <= (IS_FULL ? early * 1.1 + 3 : early + 15),
            `${name}, ${measure}: ${early} to ${late}`,
          );
      }
    }
    t.diagnostic(`${done} tasks`);
  });
}
