// One locale for everything, since the numbers in the prose were written in it too.

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options);
const FULL = numbers({ maximumFractionDigits: 4 });
const SMALL = numbers({ maximumSignificantDigits: 4 });
const SHORT = numbers({ notation: "compact", maximumSignificantDigits: 3 });
const TICK = numbers({ notation: "compact", maximumSignificantDigits: 5 });
const EXACT = numbers({ maximumSignificantDigits: 15 });
const SHARE = numbers({ style: "percent", maximumFractionDigits: 1 });

/** NaN for a gap. */
export function toNumber(value: unknown) {
  const number = typeof value === "number" || typeof value === "string" ? Number(value) : NaN;
  return Number.isFinite(number) ? number : NaN;
}

export function full(value: unknown) {
  const number = toNumber(value);
  if (Number.isNaN(number)) return "no value";
  return (Math.abs(number) < 1 ? SMALL : FULL).format(number);
}

export function short(value: unknown) {
  const number = toNumber(value);
  if (Number.isNaN(number)) return "";
  if (Math.abs(number) >= 1e15) return number.toExponential(2);
  const size = Math.abs(number);
  return size >= 1000 && size < 10_000 ? FULL.format(Math.round(number)) : SHORT.format(number);
}

export const share = (fraction: number) =>
  Number.isFinite(fraction) ? SHARE.format(fraction) : "";

export const count = (n: number, noun: string) => `${full(n)} ${noun}${n === 1 ? "" : "s"}`;

export function extent(values: number[]) {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return { min, max };
}

/** One notation for a whole axis, and never one so short that neighbouring ticks read the same. */
export function tickFormat(values: number[], fromZero: boolean): (value: number) => string {
  const { min, max } = extent(values);
  const size = Math.max(Math.abs(min), Math.abs(max));
  if (size >= 1e15 || size < 1e-5) return (value) => (value ? value.toExponential(2) : "0");
  const compact = size >= 10_000 && (fromZero || max - min > size / 100);
  return (value) => (compact ? TICK : EXACT).format(value);
}

/** In UTC; midnight is shown as a date alone. */
export function instant(value: string | number) {
  const date = new Date(value);
  if (Number.isNaN(date.getTime())) return String(value);
  const day = date.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
  const time = date.toISOString().slice(-13, -5);
  return time === "00:00:00" ? day : `${day}, ${time} UTC`;
}

export const words = (name = "") => name.replace(/_+/g, " ");

export function cellText(cell: unknown) {
  if (cell === null || cell === undefined) return "";
  return typeof cell === "object" ? JSON.stringify(cell) : String(cell);
}

/** Decimals and large integers arrive as strings, so the column's type has to tell. */
export function isNumeric(cell: unknown, type = "") {
  if (typeof cell === "number") return true;
  return (
    typeof cell === "string" &&
    /int|decimal|numeric|float|double|real/i.test(type) &&
    /^-?\d+(\.\d+)?$/.test(cell)
  );
}
