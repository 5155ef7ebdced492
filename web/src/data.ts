// What the server puts in a page beside its HTML.

export type Scalar = string | number | null;

export interface NamedPoint {
  name?: string;
  value?: Scalar | Scalar[];
  children?: NamedPoint[];
  /** In a 100% stack, what the share stands for. */
  amount?: number;
  /** In a waterfall, a bar that stands on zero. */
  is_total?: boolean;
}

export type Point = Scalar | Scalar[] | NamedPoint;

export interface NumberFormat {
  prefix?: string;
  /** Whether 25% is given as 0.25 or as 25. */
  percent?: "fraction" | "points";
  places?: number;
  compact?: boolean;
  signed?: boolean;
  /** Whether a negative number is in brackets, as accounts write it. */
  brackets?: boolean;
}

export interface Axis {
  type?: "time" | "category" | "value";
  name?: string;
  /** The column's own name, where `name` may be its title. */
  field?: string;
  format?: NumberFormat;
  /** 1 for the axis of a 100% stack. */
  max?: number;
  data?: Scalar[];
}

export interface Series {
  type: string;
  name?: string;
  /** Set where the series is a whole column. */
  field?: string;
  format?: NumberFormat;
  amount_format?: NumberFormat;
  stack?: string;
  markLine?: { data: { name: string; yAxis: number }[] };
  data?: Point[];
  links?: { source: string; target: string; value?: Scalar }[];
  areaStyle?: object;
  yAxisIndex?: number;
  min?: number;
  max?: number;
}

/** An ECharts option that holds data and nothing of its looks. */
export interface ChartData {
  xAxis?: Axis;
  yAxis?: Axis | Axis[];
  series: Series[];
  legend?: { name: string };
  value_labels?: boolean;
  waterfall?: boolean;
  /** Whether the parts of each stack add up to a total that may be shown. */
  has_totals?: boolean;
  calendar?: { range: Scalar | Scalar[] };
  visualMap?: { min: number; max: number };
}

export interface Query {
  result_id: string;
  title: string;
  chart_type: string;
}

export interface Result {
  sql: string;
  params?: object | null;
  using?: Record<string, object>;
  table_options?: Record<string, object>;
  rules?: string[];
  source: string;
  database?: string;
  created_at: string;
  tables: string[];
  columns: string[];
  types: string[];
  /** Present only where a chart draws them. Decimals and large integers are exact strings. */
  rows?: unknown[][];
  row_count: number;
  truncated: boolean;
  warnings: string[];
  sha256: string;
}

/** One input of a formula: a cell, which has `row` and `cells`, or an aggregate over `rows`. */
export interface Operand {
  name: string;
  result_id: string;
  column: string;
  row?: number;
  cells?: unknown[];
  rows?: number;
  label: string;
  value: Scalar;
}

export interface Figure {
  kind: "cited" | "matched" | "verified" | "unverified";
  text: string;
  result_id?: string;
  row?: number;
  column?: string;
  cells?: unknown[];
  claim?: { label: string; formula: string; computed: Scalar; result_ids?: string[] };
  formula?: string;
  computed?: Scalar;
  operands?: Operand[];
  verdict?: "contradicted" | "unverified";
  reason?: string;
  expected?: string | null;
}

/** A result that the page shows as a table. It has only the rows and columns that are shown. */
export interface DataTable {
  result_id: string;
  title: string;
  columns: { name: string; title: string; format: string }[];
  rows: unknown[][];
  total?: Scalar[];
  total_label?: string;
}

export interface Report {
  title: string;
  body_html?: string;
  charts: Record<string, ChartData>;
  queries: Record<string, Query>;
  results: Record<string, Result>;
  figures: Figure[];
  tables?: DataTable[];
}

/** What differs between a file in a browser and an app inside an MCP host. */
export interface Host {
  /** The frame grows to fit the page, so the page itself neither scrolls nor picks its theme. */
  embedded: boolean;
  /** Resolves to false if the file cannot be handed over. */
  saveCsv(name: string, text: string): Promise<boolean>;
}
