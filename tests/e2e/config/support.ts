import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { Environment, Sandbox } from "../support/sandbox.ts";

export const PEOPLE = {
  "people.csv": `email,region,pay
ana@example.com,EMEA,10
bo@example.com,EMEA,20
cy@example.com,APAC,40
`,
};

/** Replaces the sandbox's assay.yaml in one step. */
export function writeConfig(box: Sandbox, text: string) {
  const file = path.join(box.work, "assay.yaml");
  fs.writeFileSync(`${file}.new`, text);
  fs.renameSync(`${file}.new`, file);
}

/** What a server says when `text` stops its start-up. */
export function faultOf(box: Sandbox, text: string, env: Environment = {}) {
  writeConfig(box, text);
  const { status, stdout, stderr } = box.run([], { env });
  assert.deepEqual([status, stdout], [2, ""], `${text}\n${stderr}`);
  return stderr;
}
