// ClickHouse 24.8 is not to be had as a library, so a newer server tells which version brought each function that assay used.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { readJsonLines } from "../support/data.ts";
import {
  assertEach,
  assertMetricCase,
  CASES,
  clickHouseWith,
  DBT_MODEL,
  SHOP_DATA,
} from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";

test("the SQL that assay writes for a server uses nothing newer than ClickHouse 24.8", async (t) => {
  const clickHouse = await clickHouseWith(SHOP_DATA, "shop", { queryLog: true });
  const server = await serve(
    t,
    {},
    {
      ASSAY_URL: clickHouse.url("reader", "shop"),
      ASSAY_MODELS: DBT_MODEL,
      ASSAY_MAX_RESPONSE_BYTES: "4000000",
    },
  );
  await assertEach(readJsonLines(path.join(CASES, "dbt/cases.jsonl")), (given) =>
    assertMetricCase(server, given),
  );
  for (const tool of ["describe_table", "get_sample_data"])
    await server.call(tool, { table: "orders" });
  await server.call("system_status");

  await clickHouse.sql("SYSTEM FLUSH LOGS");
  const log = "FROM system.query_log WHERE user = 'reader'";
  const used = `SELECT arrayJoin(arrayConcat(used_functions, used_aggregate_functions)) ${log}`;
  const since = async (version: string) =>
    clickHouse.sql(
      `SELECT name FROM system.functions WHERE name IN (${used}) AND arrayMap(toUInt32OrZero, splitByChar('.', introduced_in)) >= ${version}`,
    );
  assert.notEqual(await since("[20]"), "");
  assert.equal(await since("[24, 9]"), "");
  // In 24.8, date_trunc takes no Date32. arrayElementOrNull came in 24.10.
  assert.equal(
    await clickHouse.sql(
      String.raw`SELECT query ${log} AND match(query, 'date_trunc\\(\\W\\w+\\W, toDate32|arrayElementOrNull')`,
    ),
    "",
  );
});
