import type { seeded } from "../support/chain.ts";

export type Random = ReturnType<typeof seeded>;
export interface Column {
  name: string;
  type: "int" | "text";
}
export interface Shape {
  columns: Column[];
  /** The ids of rows that the caller may not see. */
  hiddenIds: number[];
}
interface Relation {
  sql: string;
  columns: Column[];
  hiddenIds?: number[];
}

const TEXTS = ["'EMEA'", "'APAC'", "'p3@example.com'", "'***'", "'555-0104'"];

/** Writes statements on `tables`, with @ for their database. Each subquery gives n, m and s. */
export class Statements {
  private aliases = 0;
  private named: Relation[] = [];

  constructor(
    private readonly random: Random,
    private readonly tables: Record<string, Shape>,
    private readonly isPostgres: boolean,
  ) {}

  next() {
    this.named = [];
    return this.pick([
      () => this.select(2),
      () => this.select(1),
      () => this.withQuery(),
      () => this.setOperation(1),
      () => this.wholeRow(),
      () => this.trapOutsideWhere(),
    ])();
  }

  private pick<Item>(items: Item[]) {
    return items[this.random(items.length)];
  }

  private table(): Relation {
    const shadowed = this.named.map(({ sql }) => sql);
    const [name, shape] = this.pick(Object.entries(this.tables));
    const forms = [`@.${name}`, `"@"."${name}"`, `@ . /* here */ ${name}`];
    if (!shadowed.includes(name)) forms.push(name);
    return { sql: this.pick(forms), ...shape };
  }

  private subquery(sql: string): Relation {
    const columns: Column[] = [
      { name: "n", type: "int" },
      { name: "m", type: "int" },
      { name: "s", type: "text" },
    ];
    return { sql, columns };
  }

  private source(depth: number) {
    let relation = this.table();
    if (this.named.length > 0 && this.random(2) === 0) relation = this.pick(this.named);
    else if (depth > 0 && this.random(3) === 0) {
      const inner = this.random(4) === 0 ? this.setOperation(0) : this.select(depth - 1);
      relation = this.subquery(`(${inner})`);
    }
    const alias = `t${++this.aliases}`;
    return {
      sql: `${relation.sql} ${this.pick(["AS ", ""])}${alias}`,
      columns: relation.columns.map(({ name, type }) => ({ name: `${alias}.${name}`, type })),
      traps: (relation.hiddenIds ?? []).map((id) => `${alias}.id - ${id}`),
    };
  }

  private column(columns: Column[], type: Column["type"]) {
    return this.pick(columns.filter((column) => column.type === type)).name;
  }

  private condition(columns: Column[], traps: string[], depth: number): string {
    const number = this.column(columns, "int");
    const text = this.column(columns, "text");
    const another = () => this.condition(columns, traps, 0);
    const forms = [
      () => `${number} ${this.pick(["<", ">=", "=", "<>"])} ${this.random(30)}`,
      () => `${number} BETWEEN ${this.random(10)} AND ${10 + this.random(70_000)}`,
      () => `${text} ${this.pick(["=", "<>"])} ${this.pick(TEXTS)}`,
      () => `${text} IN (${this.pick(TEXTS)}, ${this.pick(TEXTS)})`,
      () => `${text} LIKE '%${this.pick(["@", "a", "1", "E"])}%'`,
      () => `${text} IS ${this.pick(["", "NOT "])}NULL`,
      () => `${another()} ${this.pick(["AND", "AND", "OR"])} ${another()}`,
      () => `NOT (${another()})`,
    ];
    // It divides by zero on a hidden row, so it must never meet one.
    if (traps.length > 0) {
      const trap = this.pick(traps);
      const form = () => (this.isPostgres ? `7 / (${trap}) < 5` : `intDiv(7, ${trap}) < 5`);
      forms.push(form, form);
    }
    if (depth > 0) {
      forms.push(
        () => `${text} IN (SELECT s FROM (${this.select(0)}) AS listed)`,
        () => `${number} <= (SELECT max(n) FROM (${this.select(0)}) AS most)`,
      );
    }
    return this.pick(forms)();
  }

  private from(depth: number) {
    let { sql, columns, traps } = this.source(depth);
    if (this.random(2) === 0) {
      const other = this.source(depth);
      const type = this.pick(["int", "text"] as const);
      const on = `${this.column(columns, type)} = ${this.column(other.columns, type)}`;
      const kind = this.pick(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", ","]);
      sql += ` ${kind} ${other.sql}${kind === "," ? "" : ` ON ${on}`}`;
      columns = [...columns, ...other.columns];
      traps = [...traps, ...other.traps];
    }
    if (this.random(3) > 0) sql += ` WHERE ${this.condition(columns, traps, depth)}`;
    return { sql: `FROM ${sql}`, columns };
  }

  private select(depth: number): string {
    const { sql, columns } = this.from(depth);
    const [first, second] = [this.column(columns, "int"), this.column(columns, "int")];
    const [text, other] = [this.column(columns, "text"), this.column(columns, "text")];
    const whole = (value: string) =>
      `CAST(${value} AS ${this.isPostgres ? "bigint" : "Nullable(Int64)"})`;
    const items = (n: string, m: string) => `${whole(n)} AS n, ${whole(m)} AS m, ${text} AS s`;
    return this.pick([
      `SELECT ${items(first, second)} ${sql}`,
      `SELECT DISTINCT ${items(first, `length(${other})`)} ${sql}`,
      `SELECT ${items("count(*)", `sum(${first})`)} ${sql} GROUP BY ${text}`,
      `SELECT ${items(`count(DISTINCT ${other})`, `max(${first})`)} ${sql} GROUP BY ${text} HAVING count(*) > 1`,
      `SELECT ${items(`rank() OVER (ORDER BY ${first})`, `sum(${second}) OVER (PARTITION BY ${other})`)} ${sql}`,
      `SELECT ${items(first, "count(*) OVER ()")} ${sql} ORDER BY 1, 3 LIMIT 5 OFFSET 1`,
    ]);
  }

  private setOperation(depth: number) {
    const operator = this.pick(["UNION ALL", "UNION DISTINCT", "EXCEPT DISTINCT", "INTERSECT"]);
    return `(${this.select(depth)}) ${operator} (${this.select(depth)})`;
  }

  private withQuery() {
    const name = this.pick(["picked", "picked", ...Object.keys(this.tables)]);
    const definition = this.select(0);
    this.named.push(this.subquery(name));
    return `WITH ${name} AS (${definition}) ${this.select(1)}`;
  }

  // Such a statement may get no barrier.
  private trapOutsideWhere() {
    const { sql, hiddenIds = [] } = this.table();
    const divisor = `id - ${this.pick([...hiddenIds, 99].slice(0, 5))}`;
    const trap = this.isPostgres ? `7 / (${divisor})` : `intDiv(7, ${divisor})`;
    const from = `FROM ${sql} ${this.pick(["", "WHERE id > 0", "WHERE id < 90 AND name >= 'A'"])}`;
    return this.pick([
      `SELECT id, ${trap} ${from}`,
      `SELECT sum(${trap}), min(${trap}) ${from}`,
      `SELECT ${trap} AS part, count(*) ${from} GROUP BY 1`,
      `SELECT id ${from} ORDER BY ${trap}, id LIMIT 3`,
      `SELECT id ${from} GROUP BY id HAVING ${trap} < 5`,
      `SELECT part FROM (SELECT ${trap} AS part ${from}) AS parts WHERE part < 5`,
    ]);
  }

  private wholeRow() {
    const { sql } = this.table();
    const common = [`SELECT * FROM ${sql}`, `SELECT t.* FROM ${sql} AS t WHERE id > 3`];
    const postgres = [
      `SELECT to_jsonb(t) FROM ${sql} AS t`,
      `SELECT t::text, row_to_json(t.*) FROM ${sql} t`,
      `SELECT (t).* FROM ${sql} t`,
      `SELECT id FROM ${sql} t WHERE t::text LIKE '%example%'`,
      `SELECT b, c FROM ${sql} AS t (a, b, c)`,
      `SELECT e.* FROM ${sql} t, LATERAL jsonb_each_text(to_jsonb(t)) e`,
      `SELECT count(*) FROM @.people NATURAL JOIN @.orders`,
      `SELECT id, (SELECT count(*) FROM ${sql} i WHERE i.id < o.id) FROM @.people o`,
      `TABLE ${sql}`,
    ];
    const clickhouse = [
      `SELECT toString(tuple(*)) AS whole FROM ${sql}`,
      `SELECT COLUMNS('a') FROM ${sql}`,
      `SELECT * EXCEPT (id) APPLY (toString) FROM ${sql}`,
      `SELECT * REPLACE (id + 1 AS id) FROM ${sql}`,
      `SELECT count(*) FROM ${sql} WHERE concat(*) LIKE '%example%'`,
      `SELECT 'EMEA' AS region, id FROM ${sql} WHERE region = 'EMEA'`,
      `SELECT arrayMap(region -> region + id, [1, 2]) AS list FROM ${sql}`,
      `SELECT uniqExact(*) FROM ${sql}`,
    ];
    return this.pick([...common, ...(this.isPostgres ? postgres : clickhouse)]);
  }
}
