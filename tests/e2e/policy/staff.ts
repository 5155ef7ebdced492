// The staff of the tests of min_group_size, served under a limit of 5.
import fs from "node:fs";
import path from "node:path";
import type { TestContext } from "node:test";
import { CASES } from "../support/metrics.ts";
import type { Environment, Files } from "../support/sandbox.ts";
import { serveTeam } from "./support.ts";

export const FOLDER = path.join(CASES, "staff");
const CSV = fs.readFileSync(path.join(FOLDER, "csv/staff.csv"), "utf8");
export const STAFF = CSV.trim()
  .split("\n")
  .slice(1)
  .map((line) => line.split(","))
  .map(([, , team, site, salary]) => ({ team: team || null, site, salary: Number(salary) }));
/** The salary of the one person in legal. */
export const LONE = "987654";

export const pay = (team?: string | null, site?: string) =>
  STAFF.filter(
    (each) => (team === undefined || each.team === team) && each.site === (site ?? each.site),
  ).reduce((sum, each) => sum + each.salary, 0);
export const limitOf = (size: number) => ({
  limits: [{ to: ["analyst", "viewer"], min_group_size: size }],
});
const ROLES = { ana: "analyst", vic: "viewer" } as const;

/** How many groups a reply says that it withholds. */
export function withheld({ warnings }: { warnings: string[] }) {
  const found = /^Withheld by min_group_size: (\d+) groups? of fewer than/.exec(warnings[0] ?? "");
  return Number(found?.[1] ?? 0);
}

export async function open(
  t: TestContext,
  env: Environment = {},
  files: Files = { "staff.csv": CSV },
) {
  const team = await serveTeam(t, files, limitOf(5), ROLES, env);
  return { ...team, ...team.callers };
}

export const BY_TEAM = "SELECT team, sum(salary) AS salary FROM staff";
