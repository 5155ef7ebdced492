// A chart's numbers, with their currency or percent sign.
import type { NumberFormat } from "../data";
import { full, short, tickFormat, toNumber } from "../format";

const fixed = (places: number, notation: "compact" | "standard") =>
  new Intl.NumberFormat("en-US", {
    notation,
    minimumFractionDigits: places,
    maximumFractionDigits: places,
  });

export function numbers(format: NumberFormat = {}) {
  const { prefix = "", percent, places, compact, signed, brackets } = format;
  // Rounding to 15 digits keeps 0.285 at 28.5, which a float's product falls just short of.
  const scaled = (value: number) =>
    percent === "fraction" ? Number((value * 100).toPrecision(15)) : value;
  const write = (value: unknown, digits: (size: number) => string, plus = signed) => {
    const number = scaled(toNumber(value));
    if (Number.isNaN(number)) return "";
    // The report's text writes thousands as k.
    const text = digits(Math.abs(number)).replace("K", "k");
    const sign = !/[1-9]/.test(text) ? "" : number < 0 ? "-" : plus ? "+" : "";
    const size = `${prefix}${text}${percent ? "%" : ""}`;
    return brackets && sign === "-" ? `(${size})` : sign + size;
  };
  const given = places === undefined ? undefined : fixed(places, compact ? "compact" : "standard");
  const cents = fixed(2, "standard");
  const hasCents = (size: number) => prefix !== "" && size >= 1 && !Number.isInteger(size);
  const exact = (size: number) => (hasCents(size) ? cents.format(size) : full(size));
  const brief = (size: number) =>
    given?.format(size) ?? (hasCents(size) && size < 100 ? exact(size) : short(size));
  return {
    /** For a tooltip, which has room for more digits than a label. */
    full: (value: unknown) => write(value, exact) || full(value),
    label: (value: unknown) => write(value, brief),
    /** A label with its sign, even if that is a plus. */
    change: (value: unknown) => write(value, brief, true),
    ticks(values: number[], fromZero: boolean) {
      const digits = tickFormat(values.map(scaled), fromZero);
      return (value: number) => write(value, digits);
    },
  };
}
