import { useApp, useLoaded } from "../../shell/host";

export interface Column {
  name: string;
  type?: string | null;
  description?: string | null;
}

export interface Health {
  status: "ok" | "warning" | "failing" | "unknown";
  last_run: { status: string; at: string } | null;
  tests: {
    passed: number;
    warned: number;
    failed: number;
    not_run: number;
    failing: { test: string; column: string | null; status: string; failures: number | null }[];
  };
  freshness: { status: string; max_loaded_at: string | null } | null;
  stale_sources: { name: string; status: string }[];
}

export interface Paged {
  columns: Column[];
  warnings: string[];
  next_page_token: string | null;
}

export interface Model extends Paged {
  name: string;
  kind: string;
  table: string | null;
  source: string | null;
  description: string;
  materialized: string | null;
  owner: string | null;
  tier: string | null;
  tags: string[];
  sql: string | null;
  parents: string[];
  parent_count: number;
  children: string[];
  child_count: number;
  tests: { name: string; column: string | null }[];
  test_count: number;
  health: Health | null;
}

/** A tool's reply with the columns of all its pages. */
export function useWithColumns<Reply extends Paged & { column_stats?: object }>(
  tool: string,
  args: object | false,
) {
  const { call } = useApp();
  return useLoaded(args ? JSON.stringify(args) : "", async () => {
    const whole = await call<Reply>(tool, args || {});
    for (let page = whole; page.next_page_token;) {
      page = await call<Reply>(tool, { ...args, page_token: page.next_page_token });
      whole.columns.push(...page.columns);
      whole.column_stats = { ...whole.column_stats, ...page.column_stats };
    }
    return whole;
  });
}
