import assert from "node:assert/strict";
import { until } from "../support/engine.ts";
import { makeReport } from "../support/http.ts";
import type { Conversation } from "../support/server.ts";

export type Call = readonly [string, object];

export async function codes(caller: Conversation, calls: readonly Call[]) {
  const found: string[] = [];
  for (const [tool, args] of calls)
    found.push((await caller.attempt(tool, args)).error?.code ?? "ok");
  return found;
}

export async function becomes(code: string, caller: Conversation, calls: readonly Call[]) {
  await until(
    `${calls[0][0]} gives ${code}`,
    async () => (await codes(caller, [calls[0]]))[0] === code,
  );
  assert.deepEqual(
    await codes(caller, calls),
    calls.map(() => code),
  );
}

/** A call that reads each kind of copy of `sql`, and each copy of those. */
export async function copy(caller: Conversation, name: string, sql: string): Promise<Call[]> {
  const { result_id, report_id } = await makeReport(caller, sql);
  await caller.call("create_scratch_table", { name, sql });
  await caller.call("edit_cube", { name, sql });
  const scratch = { source: "local", sql: `SELECT * FROM scratch.${name}` };
  await caller.call("create_scratch_table", { ...scratch, name: `${name}_again` });
  await caller.call("create_simulation_sandbox", {
    sandbox_id: name,
    source: "local",
    source_query: scratch.sql,
  });
  const reads: Call[] = [
    ["execute_query", { ...scratch, sql: `${scratch.sql}_again` }],
    ["execute_query", { sql: `SELECT * FROM cubes.${name}` }],
    ["query_sandbox", { sandbox_id: name, sql: "SELECT * FROM data" }],
  ];
  const results = [result_id];
  for (const [tool, args] of reads) results.push((await caller.call(tool, args)).result_id);
  await caller.call("drop_scratch_table", { name });
  return [
    ...results.map((id): Call => ["get_result", { result_id: id }]),
    ...reads,
    ["open_report", { report_id }],
    ["generate_chart", { result_id, chart_type: "bar", x_field: "item", y_field: "total" }],
  ];
}
