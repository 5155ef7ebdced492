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
