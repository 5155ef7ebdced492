// Runs each folder of tests/cases/files. The README in tests/cases gives their format.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { payloadOf } from "../support/server.ts";

const CASES = path.join(REPOSITORY, "tests/cases/files");
const NUMBER = /^-?\d+(\.\d+)?$/;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** `found` in the spelling of `wanted`, where both are the same number or the same time. */
function respelled(found: unknown, wanted: unknown): unknown {
  if (Array.isArray(found) && Array.isArray(wanted))
    return found.map((each, index) => respelled(each, wanted[index]));
  if (typeof wanted === "number" && (typeof found === "boolean" || NUMBER.test(String(found))))
    return Number(found);
  const [left, right] = [found, wanted].map((value) => {
    const time = TIME.exec(String(value));
    return time ? Date.parse(`${time[1]}T${time[2] ?? "00:00:00"}${time[3] ?? "Z"}`) : NaN;
  });
  return left === right ? wanted : found;
}

function holdsAny(text: string, words: string[] = []) {
  return words.some((word) => text.toLowerCase().includes(word.toLowerCase()));
}

for (const name of fs.readdirSync(CASES)) {
  const spec = JSON.parse(fs.readFileSync(path.join(CASES, name, "case.json"), "utf8"));
  test(`${name}: ${spec.note}`, async (t) => {
    const box = new Sandbox(t);
    fs.cpSync(path.join(CASES, name), box.work, { recursive: true });
    const server = await box.serve(spec.env);
    const reply = payloadOf(
      await server.result("tools/call", { name: spec.tool, arguments: spec.arguments }),
    );
    if (reply.error) {
      const said = `${reply.error.message} ${reply.error.hint ?? ""}`;
      assert.ok(holdsAny(said, spec.or_message) || holdsAny(said, spec.or_error), said);
      return;
    }
    const rows = respelled(reply.rows, spec.rows);
    if (isDeepStrictEqual(rows, spec.rows)) return;
    if (!holdsAny(reply.warnings.join(" "), spec.or_message)) assert.deepEqual(rows, spec.rows);
  });
}
