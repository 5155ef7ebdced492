// The columns by which a viewer may group a cube, with no policy at all.
import assert from "node:assert/strict";
import { test } from "node:test";
import { addToken, serveShop } from "../support/http.ts";
import { mark } from "../support/sales.ts";

for (const profile of ["assay", "rvbbit"]) {
  test(`${profile}: a viewer groups a cube only by its listed dimensions`, async (t) => {
    const server = await serveShop(t, { ASSAY_PROFILE: profile });
    server.box.write({
      "staff.csv":
        "email,team,salary,hired\na@example.com,ops,10,2024-01-05\nb@example.com,ops,20,2024-02-05\n",
    });
    const admin = server.as();
    const [viewer, analyst] = ["viewer", "analyst"].map((role) =>
      server.as(addToken(server.box, role, ["--role", role])),
    );
    const made = await admin.call("edit_cube", { name: "staff", sql: "SELECT * FROM staff" });
    await admin.call("edit_metric", { name: "pay", sql: "SELECT sum(salary) FROM cubes.staff" });
    const pivot = { cube: "staff", measure: "salary" };
    const period = await mark();
    const callsBy = (column: string): [string, object][] => [
      ["cube_pivot", { ...pivot, rows: [column] }],
      ["cube_pivot", { ...pivot, cols: [column.toUpperCase()] }],
      ["cube_pivot", { cube: "staff", measure: column, aggregate: "max" }],
      ["metric", { name: "pay", group_by: [column] }],
      ["metric", { name: "pay", group_by: [column], as_of: period }],
      ["pivot", { metric: "pay", rows: column, cols: "hired__month" }],
      ["compare", { metric: "pay", period_a: period, period_b: period, by: column }],
    ];
    const assertClosed = async (column: string) => {
      for (const [tool, args] of callsBy(column))
        assert.match(
          JSON.stringify(await viewer.attempt(tool, args)),
          /is not listed.*edit_cube/,
          tool,
        );
    };
    await assertClosed("team");
    assert.equal((await viewer.call("cube_pivot", pivot)).grand_total, 30);
    assert.equal(
      (await analyst.call("cube_pivot", { ...pivot, rows: ["email"] })).table_rows.length,
      2,
    );

    // The file has changed, so a new snapshot would show.
    server.box.write({ "staff.csv": "email,team,salary,hired\n" });
    const edited = await admin.call("edit_cube", { name: "staff", dimensions: ["team", "hired"] });
    assert.deepEqual([edited.version, edited.refreshed_at, edited.rows], [2, made.refreshed_at, 2]);
    const { dimensions, health } = await viewer.call("describe_cube", { name: "staff" });
    assert.deepEqual([dimensions, health.status, health.snapshots], [["team", "hired"], "ok", 1]);
    for (const [tool, args] of callsBy("team"))
      assert.match(JSON.stringify(await viewer.call(tool, args)), /"ops"/, tool);
    await assertClosed("email");
    assert.deepEqual((await viewer.call("metric_dimensions", { name: "pay" })).groupable, [
      "team",
      "hired",
    ]);

    for (const wrong of [{ dimensions: ["teams"] }, { sql: "SELECT salary FROM staff" }])
      assert.match(
        JSON.stringify(await admin.attempt("edit_cube", { name: "staff", ...wrong })),
        /no column of the cube/,
      );
    await admin.call("edit_cube", { name: "staff", dimensions: [] });
    await assertClosed("team");
  });
}
