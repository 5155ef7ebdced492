import type { ChartData } from "../../data";
import type { Rows } from "../../shell/data";
import { listIn, type View } from "../../shell/host";

export interface Filter {
  field: string;
  op: string;
  value?: unknown;
}

export interface Fields {
  fields: { name: string; use: "category" | "number" | "time" }[];
  can_filter: boolean;
}

export interface Explored extends Rows {
  result_id: string;
  sql: string;
  row_count: number;
  chart?: { chart_type: string };
  drawing?: ChartData;
  notices?: string[];
}

/** The arguments of `explore`. */
export function questionOf(view: View) {
  const { table, source, database, sql, limit } = view;
  // One that is still being typed does not count yet, and looks it.
  const filters = listIn<Filter>(view.filters)
    .filter(isComplete)
    .map((filter) =>
      filter.op.startsWith("is ") ? { field: filter.field, op: filter.op } : filter,
    );
  return {
    table,
    source,
    database,
    sql,
    limit,
    filters,
    metrics: listIn(view.metrics),
    measures: listIn(view.measures),
    dimensions: listIn(view.dimensions),
    order_by: listIn(view.order_by),
  };
}

export const isComplete = (filter: Filter) =>
  filter.value !== undefined || filter.op.startsWith("is ");

export type Question = ReturnType<typeof questionOf>;

/** The filters in words, as a report's note. */
export function conditionsOf({ filters }: Question) {
  const each = filters.map(({ field, op, value }: Filter) =>
    `${field} ${op} ${JSON.stringify(value) ?? ""}`.trim(),
  );
  return each.length ? `Only rows where \`\` ${each.join(" and ").replaceAll("`", "'")} \`\`.` : "";
}
