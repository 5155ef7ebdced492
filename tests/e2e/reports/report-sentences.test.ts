// How well typed figures are checked, on model-labelled sentences.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { REPOSITORY, serve } from "../support/sandbox.ts";

const digitsOf = (figure: string) => /\d[\d,.]*\d|\d/.exec(figure)?.[0];

for (const name of ["tuning", "held-out"]) {
  test(`wrong figures are flagged and right ones are not: ${name}`, async (t) => {
    const file = path.join(REPOSITORY, `tests/cases/sentences/${name}.json`);
    const { results, sentences } = JSON.parse(fs.readFileSync(file, "utf8"));
    const server = await serve(t);
    const ids: Record<string, string> = {};
    for (const result of results)
      ids[result.name] = (await server.query(result.sql, { max_rows: 1000 })).result_id;

    const missed: string[] = [];
    const alarms: string[] = [];
    let [wrong, right] = [0, 0];
    for (const sentence of sentences) {
      const { unverified } = await server.call("generate_report", {
        title: "Findings",
        content_markdown: sentence.text,
        result_ids: sentence.results.map((result: string) => ids[result]),
      });
      const flagged = unverified.map((figure: any) => digitsOf(figure.text));
      const labelled = sentence.wrong.map(digitsOf);
      wrong += sentence.wrong.length;
      right += sentence.right.length;
      for (const figure of labelled)
        if (!flagged.includes(figure)) missed.push(`${figure} in: ${sentence.text}`);
      // A date or a name that is flagged counts against it too.
      for (const figure of flagged)
        if (!labelled.includes(figure)) alarms.push(`${figure} in: ${sentence.text}`);
    }
    t.diagnostic(`${missed.length} of ${wrong} missed; ${alarms.length} of ${right} false alarms`);
    assert.ok(sentences.length >= 100);
    assert.ok(missed.length <= wrong * 0.05, missed.join("\n"));
    assert.ok(alarms.length <= right * 0.05, alarms.join("\n"));
  });
}
