// The JSON Schemas for editors, in a real validator.
import assert from "node:assert/strict";
import { test } from "node:test";
import Ajv from "ajv";
import { parse } from "yaml";
import { codeBlocks, pagesUnder, readPage } from "../support/markdown.ts";
import { Sandbox } from "../support/sandbox.ts";

/** Their YAML is of Cube, dbt, custom tools, alerts or packs. */
const OTHER_FORMATS =
  /\/(alerts|catalog|cube-models|cube-rules|custom-tools|packs|rollups|sharing-reports)\.md$/;
const HERE_DOCUMENT = /^cat > \S+\.yaml <<'(\w+)'\n([^]*?)^\1$/gm;

function validatorOf(name: string) {
  const ajv = new Ajv({ strict: true });
  const validate = ajv.compile(JSON.parse(readPage(`docs/${name}.schema.json`)));
  return (value: unknown) => (validate(value) ? "" : ajv.errorsText(validate.errors));
}

const faultInFile = validatorOf("assay");
const faultInPolicy = validatorOf("policy");

function examplesOf(page: string) {
  return codeBlocks(readPage(page)).flatMap(({ words, text, line }) =>
    (words[0] === "yaml" ? [text] : [...text.matchAll(HERE_DOCUMENT)].map((found) => found[2])).map(
      (yaml) => ({ place: `${page}:${line}`, value: parse(yaml) }),
    ),
  );
}

for (const [name, page] of [
  ["assay", "schema"],
  ["policy", "policy-schema"],
]) {
  test(`docs/${name}.schema.json is current (make docs refreshes it)`, (t) => {
    const { stdout } = new Sandbox(t).run(["reference", page]);
    assert.equal(readPage(`docs/${name}.schema.json`), stdout);
  });
}

test("every example of assay.yaml or a policy in the manual is valid", () => {
  const examples = ["README.md", ...pagesUnder("docs")]
    .filter((page) => !OTHER_FORMATS.test(page))
    .flatMap(examplesOf);
  const isPolicy = (value: object) => ["rules", "limits", "groups"].some((key) => key in value);
  const policies = examples.filter(({ value }) => isPolicy(value));
  assert.ok(policies.length >= 8 && examples.length - policies.length >= 6);
  for (const { place, value } of examples)
    assert.equal(faultInFile(isPolicy(value) ? { policy: value } : value), "", place);
  for (const { place, value } of policies) assert.equal(faultInPolicy(value), "", place);
});

test("the schema and the program agree on what is wrong", (t) => {
  const box = new Sandbox(t);
  const rule = (more: string) => `policy: {rules: [{to: viewer, table: t, ${more}}]}`;
  for (const [isValid, text] of [
    [true, "max_rows: ${ROWS:-5}\nlog_level: warn\ntoolsets: [core]"],
    [true, "url_crm: postgres:///a?host=${HOME}\ndatabases_crm: [a]"],
    [true, "cubes: [{name: a, sql: SELECT 1 AS b, dimensions: [b]}]"],
    [true, rule("columns: {a: '${HOW:-hash}'}")],
    [false, "max_row: 5"],
    [false, "max_rows: 0"],
    [false, "max_rows: many"],
    [false, "log_level: loud"],
    [false, "sources: {crm: {uri: x}}"],
    [false, "metrics: {a: {grain: x}}"],
    [false, "cubes: {a: {sql: SELECT 1, check_sql: x}}"],
    [false, "table_options: {a: {date_order: ymd}}"],
    [false, rule("columns: {a: blur}")],
    [false, rule("deny: false")],
    [false, "policy: {limits: [{to: viewer, max_scan_gb: 0}]}"],
  ] as const) {
    assert.equal(faultInFile(parse(text)) === "", isValid, text);
    box.write({ "assay.yaml": text }, box.work);
    const { status, stderr } = box.run([]);
    assert.equal(status, isValid ? 0 : 2, `${text}\n${stderr}`);
  }
});
