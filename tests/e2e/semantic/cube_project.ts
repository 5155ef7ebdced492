// A small Cube project on disk, and the callers who query it.
import type { TestContext } from "node:test";
import { HttpServer } from "../support/http.ts";
import { jwt, startProvider } from "../support/identity_provider.ts";
import { type Environment, type Files, Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";

export const DATA = {
  "orders.csv": `id,user_id,status,region,amount,cost,at
1,1,paid,EMEA,10,1,2024-01-10
2,1,test,EMEA,500,2,2024-01-20
3,2,paid,APAC,20,3,2024-02-10
4,3,paid,O'Hare East,7,4,2024-03-10
`,
  "users.csv": "id,name,country_id\n1,Ann,1\n2,Bo,1\n3,Cy,2\n",
  "countries.csv": "id,code\n1,FR\n2,JP\n",
};

/** `more` has further keys of each cube, as the lines of a YAML map. */
export function shopModel(more: { orders?: string; users?: string; from?: string } = {}) {
  const keys = (lines = "") => lines.replaceAll("\n", "\n    ");
  return `cubes:
  - name: orders
    ${keys(more.from ?? "sql_table: orders")}
    joins: [{name: users, relationship: many_to_one, sql: "{CUBE}.user_id = {users.id}"}]
    dimensions:
      - {name: id, sql: id, type: number, primary_key: true}
      - {name: status, sql: status, type: string}
      - {name: region, sql: region, type: string, public: false}
      - {name: at, sql: at, type: time}
    measures:
      - {name: total, sql: amount, type: sum}
      - {name: cost, sql: cost, type: sum}
      - {name: profit, sql: "{total} - {cost}", type: number}
      - {name: so_far, sql: amount, type: sum, rolling_window: {trailing: unbounded}}
      - {name: before, sql: "{total}", type: number, multi_stage: true,
         time_shift: [{time_dimension: at, interval: 1 month, type: prior}]}
    ${keys(more.orders)}
  - name: users
    sql_table: users
    joins: [{name: countries, relationship: many_to_one, sql: "{CUBE}.country_id = {countries.id}"}]
    dimensions:
      - {name: id, sql: id, type: number, primary_key: true}
      - {name: name, sql: name, type: string}
    ${keys(more.users)}
  - name: countries
    sql_table: countries
    dimensions:
      - {name: id, sql: id, type: number, primary_key: true}
      - {name: code, sql: code, type: string}
`;
}

export const PROJECT = { ASSAY_MODELS: "model" };
export const TOTAL = { measures: ["orders.total"] };

export function projectWith(t: TestContext, files: Files) {
  const box = new Sandbox(t, DATA);
  box.write(files, box.work);
  return box;
}

export async function serveProject(t: TestContext, files: Files, env: Environment = {}) {
  const box = projectWith(t, files);
  const server = await box.serve({ ...PROJECT, ...env });
  return { box, server, change: (more: Files) => box.write(more, box.work) };
}

/** Serves the project over HTTP to the holders of JWTs, who are analysts. */
export async function serveToTokens(t: TestContext, files: Files, env: Environment = {}) {
  const box = projectWith(t, files);
  const server = await HttpServer.start(box, {
    ...PROJECT,
    ...(await startProvider(t)).env,
    ASSAY_DEFAULT_ROLE: "analyst",
    ...env,
  });
  const as = (sub: string, claims: object = {}) => server.as(jwt({ sub, ...claims }));
  return { box, server, as, change: (more: Files) => box.write(more, box.work) };
}

export async function rowsOf(caller: Conversation, query: object = TOTAL) {
  return (await caller.call("run_query", { query })).rows;
}

export async function refusalOf(caller: Conversation, query: object = TOTAL): Promise<string> {
  const { message, hint } = await caller.failure("run_query", { query });
  return `${message} ${hint ?? ""}`;
}
