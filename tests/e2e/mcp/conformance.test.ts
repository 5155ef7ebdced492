// The official conformance suite, which needs Node 22.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { SHOP } from "../support/data.ts";
import { HttpServer } from "../support/http.ts";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";

const NODE =
  parseInt(process.versions.node) >= 22
    ? process.execPath
    : path.join(REPOSITORY, "deps/.node/bin/node");
const SUITE = path.join(
  REPOSITORY,
  "tests/e2e/node_modules/@modelcontextprotocol/conformance/dist/index.js",
);

/** These call the suite's own tools, prompts or resources. docs/protocol.md lists them too. */
const NEEDS_FIXTURES =
  /^(tools-call-|prompts-get-|resources-(read|templates|subscribe|unsubscribe)|elicitation-|input-required-|tasks-|completion-complete|json-schema-|http-custom-header-)/;

test(
  "every scenario passes that needs no fixture",
  { skip: !fs.existsSync(NODE) && "needs Node 22" },
  async (t) => {
    const box = new Sandbox(t, SHOP);
    const server = await HttpServer.start(box, {}, ["--http", "--no-auth"]);
    // It exits with 1, because of the others.
    await new Promise((resolve) =>
      execFile(
        NODE,
        [SUITE, "server", "--url", `${server.url}/mcp`, "--suite", "all", "-o", box.work],
        { maxBuffer: Infinity },
        resolve,
      ),
    );

    const checks = fs.readdirSync(box.work).flatMap((folder) => {
      const scenario = /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder)[1];
      if (NEEDS_FIXTURES.test(scenario)) return [];
      return JSON.parse(fs.readFileSync(path.join(box.work, folder, "checks.json"), "utf8")).map(
        (check) => ({ ...check, scenario }),
      );
    });
    const failed = checks.filter(
      ({ status, errorMessage }) =>
        status === "FAILURE" && !/^Not testable: .* diagnostic tool 'test_/.test(errorMessage),
    );
    assert.deepEqual(failed, []);
    const passed = new Set(
      checks.filter(({ status }) => status === "SUCCESS").map(({ scenario }) => scenario),
    );
    for (const scenario of [
      "server-initialize",
      "server-stateless",
      "logging-set-level",
      "dns-rebinding-protection",
      "http-header-validation",
      "caching",
    ])
      assert.ok(passed.has(scenario), scenario);
  },
);
