// How the program under test was built, and how to tell that it crashed.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

const chosen = process.env.ASSAY_PROGRAM;
const isSanitized =
  chosen !== undefined &&
  /lib[at]san/.test(spawnSync("ldd", [chosen], { encoding: "utf8" }).stdout);

/** Multiplies the time that work may take, as a sanitized program is also not optimised. */
export const SLOWDOWN = isSanitized ? 10 : 1;

/** A crash can pass for an expected failure: a sanitizer ends its program with status 1. */
export function assertNoCrash(signal: string | null | undefined, stderr: string) {
  const report = /(ERROR|WARNING): \w+Sanitizer|:\d+: runtime error: /.exec(stderr);
  assert.ok(!report, stderr.slice(report?.index).slice(0, 8000));
  assert.doesNotMatch(signal ?? "", /SIG(SEGV|ABRT|BUS|ILL|FPE)/, stderr.slice(-2000));
}

/** A query's default time limit, scaled, for a test that gives assay much to read or compute. */
export const SCALED_TIMEOUT = { ASSAY_QUERY_TIMEOUT: String(30 * SLOWDOWN) };
