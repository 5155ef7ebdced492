// Turns what cube() and view() were given into the tree that YAML would give.
import type { Caller } from "./caller";
import { faultOf, strictly, Unavailable } from "./faults";
import type { Json, JsonObject } from "./protocol";
import { parameterNames, reference, referenceText, withBraces } from "./references";

export type Definition = Record<string, unknown>;
interface Place {
  $file: string;
  $line: number;
}

const CONTEXT_NAMES = ["SECURITY_CONTEXT", "USER_CONTEXT", "securityContext", "security_context"];
const OWN_NAMES = ["CUBE", "TABLE", "FILTER_PARAMS", "FILTER_GROUP", "SQL_UTILS", ...CONTEXT_NAMES];
const MEMBER_KINDS = ["measures", "dimensions", "segments", "preAggregations", "pre_aggregations"];
const MAPS = [...MEMBER_KINDS, "joins", "hierarchies"];
/** Where JavaScript has a map by name, and YAML a list. */
const LISTS =
  /^(measures|dimensions|segments|joins|hierarchies|preaggregations|.*\.(granularities|indexes))$/;
const MAX_DEPTH = 30;

const isObject = (value: unknown): value is Definition =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export class Definitions {
  readonly places = new WeakMap<object, Place>();
  readonly byName = new Map<string, Definition>();
  /** For the names that no JavaScript defines, such as those of the cubes in YAML. */
  readonly outerScope = this.scope((name) => this.isEvaluating && !(name in globalThis));

  private readonly deferred = new WeakSet<object>();
  private members = new Set<string>();
  private isEvaluating = false;
  private isInPolicy = false;

  constructor(private readonly caller: Caller) {}

  /** A value that is worked out once all cubes are known. */
  defer(hasFixedName: boolean, compute: (scope: object) => unknown): () => unknown {
    const isKnown = (name: string): boolean =>
      OWN_NAMES.includes(name) || this.byName.has(name) || (hasFixedName && this.members.has(name));
    const later = (): unknown => compute(this.scope(isKnown));
    this.deferred.add(later);
    return later;
  }

  tree(name: string, given: Definition): JsonObject {
    this.members = new Set();
    const whole = this.withUnnamedBases(given);
    let each: Definition | undefined = whole;
    for (let depth = 0; each && depth < MAX_DEPTH; depth++) {
      const own = this.withUnnamedBases(each);
      const names = MEMBER_KINDS.flatMap((kind) => Object.keys(own[kind] ?? {}));
      for (const member of names) this.members.add(member);
      each = this.byName.get(String(own.extends));
    }
    return { ...this.map(whole, "", 0), ...this.places.get(given), name };
  }

  private scope(has: (name: string) => boolean): object {
    return new Proxy(
      {},
      {
        has: (_, name) => typeof name === "string" && has(name),
        get: (_, name) => (typeof name === "string" ? this.named(name) : undefined),
      },
    );
  }

  private named(name: string): unknown {
    const { context } = this.caller;
    const isShorthand =
      /^(user_?attributes|groups)$/i.test(name) &&
      !this.members.has(name) &&
      !this.byName.has(name);
    // A script may compare its values, so they must be the plain ones.
    if (name === "COMPILE_CONTEXT" && !this.isInPolicy) return this.caller.compileContext();
    if (!isShorthand && !CONTEXT_NAMES.includes(name)) return reference(name);
    if (this.isInPolicy) return name === "groups" ? context.groups : context;
    return this.caller.forSql(name === "groups" ? [name] : []);
  }

  /** Cube gives a function the members and cubes that its parameters are named after. */
  private evaluate(given: unknown): unknown {
    this.isEvaluating = true;
    try {
      return strictly(() => {
        let value = given;
        while (typeof value === "function" && referenceText(value) === undefined) {
          const names = this.deferred.has(value) ? [] : parameterNames(value);
          value = value(...names.map((name) => this.named(name)));
        }
        return value;
      });
    } finally {
      this.isEvaluating = false;
    }
  }

  /** cube() with no name makes a base that only `extends` can use. */
  private withUnnamedBases(given: Definition): Definition {
    const base = this.evaluate(given.extends);
    if (!isObject(base)) return { ...given, extends: referenceText(base) ?? base };
    const inherited = this.withUnnamedBases(base);
    const hasSource = given.sql ?? given.sqlTable ?? given.sql_table;
    const whole: Definition = {
      ...inherited,
      ...(hasSource ? { sql: undefined, sqlTable: undefined, sql_table: undefined } : {}),
      ...given,
      extends: inherited.extends,
    };
    for (const key of [...MAPS, "accessPolicy", "access_policy"]) {
      const [older, newer] = [inherited[key], given[key]];
      if (Array.isArray(older) && Array.isArray(newer)) whole[key] = [...older, ...newer];
      else if (older && newer) whole[key] = { ...older, ...newer };
    }
    return whole;
  }

  private map(given: Definition, path: string, depth: number): JsonObject {
    const tree: JsonObject = { ...this.places.get(given) };
    for (const [key, value] of Object.entries(given)) {
      if (value === undefined) continue;
      const step = key.replaceAll("_", "").toLowerCase();
      tree[key] = this.entry(value, path ? `${path}.${step}` : step, depth + 1);
    }
    return tree;
  }

  private entry(given: unknown, path: string, depth: number): Json {
    if (/^accesspolicy\..*\b(if|values)$/.test(path)) return this.policyValue(given, path);
    if (/(^|\.)sql(table)?$/.test(path) && !/\bmeta\./.test(path)) return this.sql(given);
    const value = this.evaluate(given);
    if (!LISTS.test(path) || !isObject(value)) return this.plain(value, path, depth);
    return Object.entries(value)
      .filter(([, member]) => member !== undefined)
      .map(([name, member]) => ({
        ...(isObject(member) ? this.map(member, `${path}.member`, depth + 1) : {}),
        name,
      }));
  }

  private plain(value: unknown, path: string, depth: number): Json {
    if (depth > MAX_DEPTH) throw new Error("It is nested too deeply.");
    if (Array.isArray(value))
      return value.map((item) => this.plain(this.evaluate(item), path, depth + 1));
    if (value instanceof Date) return value.toISOString();
    if (isObject(value)) return this.map(value, path, depth);
    if (value === undefined || value === null) return null;
    return referenceText(value) ?? withBraces(String(value), "");
  }

  /** A failure here is a fault of one member, and not of its cube. */
  private sql(given: unknown): Json {
    try {
      const value = this.evaluate(given);
      return value === undefined || value === null ? null : withBraces(String(value));
    } catch (error) {
      return { $fault: faultOf(error, "").message };
    }
  }

  /** A policy that reads what the caller lacks grants them nothing. */
  private policyValue(given: unknown, path: string): Json {
    const lacking = path.endsWith("if") ? false : "{None}";
    this.isInPolicy = true;
    try {
      const value = this.evaluate(given);
      const items = [value].flat();
      if (items.some(referenceText)) throw new Unavailable("Its access_policy names a member.");
      if (path.endsWith("if"))
        return typeof value === "string" ? JSON.stringify(value) : Boolean(value);
      // A template turns a value that is absent into one of these words.
      const isAbsent = (item: unknown): boolean =>
        item !== null && /undefined|^(null|NaN)$/.test(String(item));
      if (items.some((item) => isObject(item) || isAbsent(item))) return lacking;
      return items.map((item) => (item === null ? null : withBraces(String(item))));
    } catch (error) {
      if (error instanceof TypeError) return lacking;
      throw error;
    } finally {
      this.isInPolicy = false;
    }
  }
}
