export interface Parameter {
  name: string;
  type: string;
  indexed?: boolean;
}

export interface Entry {
  name: string;
  signature: string;
  inputs: Parameter[];
  outputs?: Parameter[];
  mutability?: string | null;
  selector?: string;
  topic0?: string | null;
}

export interface Contract {
  address: string;
  chain: string;
  block: number;
  has_code: boolean;
  contract_name: string | null;
  abi_source: string | null;
  proxy_kind: string | null;
  implementation_address: string | null;
  functions: Entry[];
  events: Entry[];
  errors: Entry[];
  warnings: string[];
}

export const isGetter = ({ mutability }: Entry) =>
  !mutability || ["view", "pure"].includes(mutability);

export const declared = (parameters: Parameter[] = []) =>
  parameters
    .map(({ name, type, indexed }) => [type, indexed && "indexed", name].filter(Boolean).join(" "))
    .join(", ");

/** In full: an amount is never rounded. */
export const shown = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2);

/** Moves the point, so no digit is lost. */
export function scaled(integer: string, decimals: number) {
  if (!(decimals > 0 && decimals <= 255)) return integer;
  const digits = integer.replace("-", "").padStart(decimals + 1, "0");
  const text = `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`.replace(/\.?0*$/, "");
  return (integer.startsWith("-") ? "-" : "") + text;
}
