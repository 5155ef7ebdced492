// Prints, as JSON, the SQL that the real Cube writes for each shape on each engine.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { MAIN_SHAPES, OTHER_SHAPES } from "./shapes.js";

interface Compilers {
  compiler: { compile(): Promise<void> };
}
type Adapter = new (
  compilers: Compilers,
  query: object,
) => { buildSqlAndParams(): [string, string[]] };

// Its native planner is a download that installing without scripts leaves out.
process.env.CUBEJS_TESSERACT_SQL_PLANNER = "false";
process.env.CUBEJS_TRANSPILATION_NATIVE = "false";
const load = createRequire(import.meta.url);
const { prepareCompiler, PostgresQuery } = load("@cubejs-backend/schema-compiler") as {
  prepareCompiler: (repository: object, options: object) => Compilers;
  PostgresQuery: Adapter;
};
const { ClickHouseQuery } = load(
  "@cubejs-backend/schema-compiler/dist/src/adapter/ClickHouseQuery",
) as { ClickHouseQuery: Adapter };

const content = readFileSync(new URL("shop.yml", import.meta.url), "utf8");
const compilers = prepareCompiler(
  {
    localPath: () => ".",
    dataSchemaFiles: () => Promise.resolve([{ fileName: "shop.yml", content }]),
  },
  { nativeInstance: { newJinjaEngine: () => ({ loadTemplate: () => undefined }) } },
);
await compilers.compiler.compile();

function statementsOf(Query: Adapter): Record<string, string> {
  const statements = [...MAIN_SHAPES, ...OTHER_SHAPES].map(({ name, query }) => {
    const [sql, values] = new Query(compilers, {
      ...query,
      timezone: "UTC",
      useNativeSqlPlanner: false,
    }).buildSqlAndParams();
    let next = 0;
    const filled = sql.replace(
      /\$(\d+)|\?/g,
      (_, position?: string) => `'${values[position ? Number(position) - 1 : next++]}'`,
    );
    return [name, filled] as const;
  });
  return Object.fromEntries(statements);
}

const all = { ClickHouse: statementsOf(ClickHouseQuery), PostgreSQL: statementsOf(PostgresQuery) };
// The compiler's threads would keep the process alive.
process.stdout.write(JSON.stringify(all), () => process.exit(0));
