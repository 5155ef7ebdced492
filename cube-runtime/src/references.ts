// Stand-ins for cubes and members, which turn into what a YAML model would have in braces.
import { parametersOf } from "./transpile";

// Private characters keep a reference apart from the braces in the SQL around it.
const OPEN = "\uE000";
const CLOSE = "\uE001";
const REFERENCE_OR_SIGN = /\uE000([^\uE001]*)\uE001|["\\{}]/g;

const texts = new WeakMap<object, string>();

const marked = (text: string): string => OPEN + text + CLOSE;

/** The text of a reference, such as "orders.status". Nothing for any other value. */
export const referenceText = (value: unknown): string | undefined => texts.get(value as object);

/** Puts the references in braces, and a backslash before each of `signs` between them. */
export function withBraces(text: string, signs = "{}"): string {
  return text.replace(REFERENCE_OR_SIGN, (sign, inner?: string) => {
    if (inner !== undefined) return `{${inner}}`;
    return signs.includes(sign) ? `\\${sign}` : sign;
  });
}

/** Text that assay reads as a string value, and never as SQL. */
export function stringValue(text: string): string {
  const encoded = encodeURIComponent(text).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16)}`,
  );
  return marked(`value:${encoded}`);
}

export function parameterNames(given: unknown): string[] {
  return (parametersOf(given) ?? []).map((each) => {
    if (each.type === "Identifier") return each.name;
    throw new Error("A function in a model may have only plain names as its parameters.");
  });
}

/** An argument of such as FILTER_PARAMS, as YAML's Python would have it. */
function inPython(argument: unknown): string {
  const named = referenceText(argument);
  if (named?.startsWith("FILTER_")) return named;
  if (named === undefined && typeof argument === "function") {
    const names = parameterNames(argument);
    const body = String(argument(...names.map(marked)));
    return `lambda ${names.join(", ")}: f"""${withBraces(body, '"\\{}')}"""`;
  }
  const text = String(argument);
  return `${text.includes(OPEN) ? "f" : ""}"${withBraces(text, '"\\{}')}"`;
}

export function reference(text: string): unknown {
  const made = new Proxy(() => undefined, {
    get(_, key) {
      if (key === Symbol.toPrimitive || key === "toString") return () => marked(text);
      return typeof key === "string" ? reference(`${text}.${key}`) : undefined;
    },
    apply: (_, __, given) => reference(`${text}(${given.map(inPython).join(", ")})`),
  });
  texts.set(made, text);
  return made;
}
