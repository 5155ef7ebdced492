import fs from "node:fs";
import path from "node:path";
import type { TestContext } from "node:test";
import { type Environment, type Files, Sandbox } from "./sandbox.ts";

const schemaUrl = (artifact: string, version: number) =>
  `https://schemas.getdbt.com/dbt/${artifact}/v${version}.json`;

/** `columns` has each one's description. `reads` are models' names, or whole ids. */
export function model(
  name: string,
  { reads = [], columns = {}, folder = "marts", ...rest }: any = {},
) {
  return {
    unique_id: `model.shop.${name}`,
    name,
    alias: name,
    schema: "shop",
    package_name: "shop",
    fqn: ["shop", folder, name],
    config: { materialized: "table" },
    depends_on: {
      nodes: reads.map((each: string) => (each.includes(".") ? each : `model.shop.${each}`)),
    },
    columns: Object.fromEntries(
      Object.entries(columns).map(([key, description]) => [key, { name: key, description }]),
    ),
    ...rest,
  };
}

export function node(type: string, name: string, fields: object = {}) {
  return model(name, { unique_id: `${type}.shop.${name}`, ...fields });
}

export function manifest(nodes: any[], version = 12) {
  const section = (...types: string[]) =>
    Object.fromEntries(
      nodes
        .filter((each) => types.includes(each.unique_id.split(".")[0]))
        .map((each) => [each.unique_id, each]),
    );
  return JSON.stringify({
    metadata: { dbt_schema_version: schemaUrl("manifest", version), project_name: "shop" },
    nodes: section("model", "seed", "test"),
    sources: section("source"),
    semantic_models: section("semantic_model"),
    metrics: section("metric"),
    exposures: section("exposure"),
  });
}

/** Each model's columns, with their types. */
export function catalog(models: Record<string, Record<string, string>>) {
  const nodes = Object.entries(models).map(([name, columns]) => [
    `model.shop.${name}`,
    {
      columns: Object.fromEntries(
        Object.entries(columns).map(([key, type], index) => [key, { type, index }]),
      ),
    },
  ]);
  return JSON.stringify({
    metadata: { dbt_schema_version: schemaUrl("catalog", 1) },
    nodes: Object.fromEntries(nodes),
  });
}

export const SOURCE = "source.shop.till.sales";

export const NODES = [
  model("sales", {
    unique_id: SOURCE,
    source_name: "till",
    schema: "raw",
    identifier: "sales",
    columns: { id: "", cents: "" },
  }),
  model("stg_orders", {
    folder: "staging",
    reads: [SOURCE],
    description: "One row per order, as the till wrote it.",
    compiled_code:
      'select id as order_id, cents / 100 as amount, shop, sold_on from "db"."raw"."sales" where not void',
  }),
  model("fct_orders", {
    reads: ["stg_orders"],
    description:
      "Bestellungen für Zürich, 注文. Gross of refunds. Net promoter score (NPS) is elsewhere.",
    tags: ["finance", "tier1"],
    meta: { owner: "Finance", synonyms: ["basket"] },
    columns: {
      order_id: "",
      amount: "What the buyer paid, in euros.",
      shop: "The branch.",
      sold_on: "",
    },
    raw_code: "select * from {{ ref('stg_orders') }}",
    compiled_code: 'with o as (select * from "db"."shop"."stg_orders") select * from o',
  }),
  model("fct_revenue_daily", {
    reads: ["fct_orders"],
    description: "Takings for each day.",
    tags: ["finance"],
    compiled_code:
      'select sold_on as day, sum(amount) as revenue, count(*) n from "db"."shop"."fct_orders" group by 1',
  }),
  model("dim_customers", {
    folder: "crm",
    reads: ["fct_orders"],
    description: "Each buyer's subscription plan.",
    columns: { plan: "" },
  }),
  node("test", "unique_fct_orders", {
    reads: ["fct_orders"],
    column_name: "order_id",
    test_metadata: { name: "unique" },
    relation_name: null,
  }),
  node("semantic_model", "orders", { reads: ["fct_orders"] }),
  node("metric", "order_total", { reads: ["semantic_model.shop.orders"], label: "Order value" }),
  node("exposure", "board_pack", { reads: ["fct_revenue_daily"] }),
];

export const ORDERS =
  "order_id,amount,shop,sold_on\n1,2.5,Gent,2025-01-01\n2,4,Gent,2025-01-02\n3,,Lyon 100%,2025-01-02\n";

/** A project in the sandbox's working folder, with its tables as files. */
export class Project extends Sandbox {
  readonly target = path.join(this.work, "target");

  constructor(
    t: TestContext,
    nodes: any[] = NODES,
    files: Files = { "shop/fct_orders.csv": ORDERS },
  ) {
    super(t, files);
    this.put({ "manifest.json": manifest(nodes) });
  }

  put(files: Files) {
    this.write(files, this.target);
  }

  remove(name: string) {
    fs.rmSync(path.join(this.target, name));
  }

  override options(env: Environment = {}) {
    return super.options({ ASSAY_DBT_MANIFEST: this.work, ...env });
  }
}
