// Stacked bars: their totals, and the labels inside their parts.
import type { Series } from "../data";
import { type Context, type Item, measure, textWidth } from "./drawing";
import { numbers } from "./numbers";
import { inkOn } from "./palette";
import { type Plane, pointsOf } from "./plane";

/** How far the shown parts of each stack reach above and below zero. */
export function stackEnds({ data, hidden, first }: Context) {
  const parts = data.series.filter(({ stack }, index) => stack && !hidden.has(index));
  return (parts.length ? pointsOf(first) : []).map((_, at) => {
    const values = parts.map((series) => measure(series.data?.[at] ?? null));
    const sum = (some: number[]) => some.reduce((total, value) => total + value, 0);
    const above = sum(values.filter((value) => value > 0));
    const below = sum(values.filter((value) => value < 0));
    return { above, below, total: values.every(Number.isNaN) ? NaN : above + below };
  });
}

/** The total of each stack. There is none while the reader hides a part. */
export function stackTotals(context: Context) {
  const isPartial = [...context.hidden].some((index) => context.data.series[index]?.stack);
  return isPartial || !context.data.has_totals ? [] : stackEnds(context).map(({ total }) => total);
}

/** The label of each stack's total, and the value at which it stands. */
export function totalLabels(context: Context) {
  const ends = stackEnds(context);
  const { label } = numbers(context.first.format);
  // A total above a stack would otherwise pass for the height of its positive parts.
  const isNet = ends.some(({ above, below }) => above && below);
  return stackTotals(context).map((total, at) => ({
    text: label(total) && `${isNet ? "Net " : ""}${label(total)}`,
    value: isNet || total >= 0 ? (ends[at]?.above ?? 0) : total,
  }));
}

/** A part that is too small for its label has none. */
export function partLabel(context: Context, series: Series, index: number, layout: Plane) {
  const format = numbers(series.format);
  const formatter = ({ value }: Item) => {
    const text = format.label(measure(value));
    const [along, wide] = [Math.abs(layout.pixels(measure(value))), textWidth(context, [text])];
    const fits = layout.down ? along >= wide : along >= 14 && wide <= layout.slot * 0.8 + 4;
    return fits ? text : "";
  };
  const color = inkOn(context.colours.colour(index));
  return { show: true, position: "inside", fontSize: 11, color, formatter };
}
