// The security context, as models read it.
import type { Json, JsonObject } from "./protocol";
import { referenceText, stringValue } from "./references";

type Column = string | ((values: string | string[]) => string);

const bound = (value: Json): string => {
  if (typeof value === "object" && value !== null)
    throw new Error("SECURITY_CONTEXT gives an object where SQL needs a value.");
  return value === null ? "NULL" : stringValue(String(value));
};

function filter(value: Json | undefined, column: Column): string {
  if (value === undefined || value === null) return "1 = 1";
  const values = Array.isArray(value) ? value.map(bound) : bound(value);
  // A reference is a function too.
  if (typeof column === "function" && !referenceText(column)) return column(values);
  if (typeof values === "string") return `${column} = ${values}`;
  return values.length === 0 ? "1 = 0" : `${column} IN (${values.join(", ")})`;
}

const part = (value: Json | undefined, key: string): Json | undefined =>
  typeof value === "object" && value !== null && Object.hasOwn(value, key)
    ? (value as JsonObject)[key]
    : undefined;

export class Caller {
  /** The keys of the context on which definitions depend. "*" is all of them, and "" none yet. */
  readonly reads = new Set<string>();
  /** Those of them whose text a script got, and may have written into SQL. */
  readonly rawReads = new Set<string>();

  constructor(
    readonly context: JsonObject,
    private readonly isOutline: boolean,
  ) {}

  noteRawRead(key: string): void {
    this.reads.add(key);
    this.rawReads.add(key);
  }

  compileContext(): object {
    const noting = <T>(key: string | symbol, value: T): T => {
      if (typeof key === "string") this.noteRawRead(key);
      return value;
    };
    const watched = new Proxy(this.context, {
      get: (context, key) => noting(key, Reflect.get(context, key)),
      has: (context, key) => noting(key, key in context),
      getOwnPropertyDescriptor: (context, key) =>
        noting(key, Reflect.getOwnPropertyDescriptor(context, key)),
      ownKeys: (context) => noting("*", Reflect.ownKeys(context)),
    });
    return new Proxy(
      { securityContext: watched, security_context: watched, authInfo: watched },
      { get: (whole, key) => noting("", Reflect.get(whole, key)) },
    );
  }

  /** SECURITY_CONTEXT, or the part of it at `path`. */
  forSql(path: string[] = []): object {
    const read = (): Json | undefined => {
      this.reads.add(path[0] ?? "*");
      return path.reduce(part, this.context);
    };
    const required = (): Json => {
      const value = read();
      if (value !== undefined && value !== null) return value;
      if (this.isOutline) return [null];
      throw new Error(`It needs SECURITY_CONTEXT.${path.join(".")}, which the caller lacks.`);
    };
    const text = (): string => [required()].flat().map(bound).join(", ");
    const methods = {
      filter: (column: Column) => filter(read(), column),
      requiredFilter: (column: Column) => filter(required(), column),
      unsafeValue: () => {
        this.noteRawRead(path[0] ?? "*");
        return read();
      },
      toString: text,
      [Symbol.toPrimitive]: text,
    };
    return new Proxy(methods, {
      get: (own, key) =>
        typeof key === "symbol" || Object.hasOwn(own, key)
          ? Reflect.get(own, key)
          : this.forSql([...path, key]),
    });
  }
}
