import type { Axis } from "../data";
import { extent, tickFormat, words } from "../format";
import { CHARACTER, type Context, DAY, longest, NARROW } from "./drawing";

const TIME_LABELS = {
  month: "{MMM}",
  day: "{d} {MMM}",
  hour: "{HH}:{mm}",
  minute: "{HH}:{mm}",
};

/** Labels and axis names are kept inside these margins. */
export const grid = (bottom = 4) => ({
  left: 2,
  right: 10,
  top: 12,
  bottom,
  outerBoundsMode: "same",
  outerBoundsContain: "all",
});

export const isYear = (axis: Axis) => /(^|[_. ])(year|yr)$/i.test(axis.name ?? "");

function common({ colours }: Context, axis: Axis) {
  return {
    ...axis,
    name: "",
    nameTextStyle: { color: colours.muted, fontSize: 12 },
    axisTick: { show: false },
    axisLine: { lineStyle: { color: colours.muted, opacity: 0.5 } },
    axisLabel: { color: colours.muted, fontSize: 12, hideOverlap: true },
    splitLine: { show: false, lineStyle: { color: colours.rule } },
  };
}

export const nameBelow = (axis: Axis) => ({
  name: words(axis.name),
  nameLocation: "middle",
  nameGap: 28,
});

export function nameAbove({ colours, width }: Context, axis: Axis, align: "left" | "right") {
  return {
    name: words(axis.name),
    nameGap: 16,
    nameTruncate: { maxWidth: width * 0.4 },
    nameTextStyle: { color: colours.muted, fontSize: 12, align },
  };
}

export function valueAxis(context: Context, axis: Axis, values: number[], fromZero: boolean) {
  const base = common(context, axis);
  const formatter = isYear(axis) ? String : tickFormat(values, fromZero);
  return {
    ...base,
    type: "value",
    scale: !fromZero,
    splitNumber: 4,
    minInterval: values.every((value) => Number.isNaN(value) || Number.isInteger(value)) ? 1 : 0,
    axisLine: { show: false },
    axisLabel: { ...base.axisLabel, formatter },
    splitLine: { ...base.splitLine, show: true },
  };
}

export function timeAxis(context: Context, axis: Axis, times: number[]) {
  const { min, max } = extent(times);
  // A bare year among months or days would read as the whole year.
  const year =
    max - min > 700 * DAY ? "{yyyy}" : max - min > 27 * DAY ? "{MMM} {yyyy}" : "{d} {MMM} {yyyy}";
  const base = common(context, axis);
  return {
    ...base,
    // Daily data has nothing to say about noon.
    minInterval: times.every((time) => time % DAY === 0) ? DAY : 0,
    splitNumber: context.width < NARROW ? 3 : 6,
    axisLabel: { ...base.axisLabel, formatter: { ...TIME_LABELS, year } },
  };
}

/** Whether each category has room for its name, written level. */
export function labelsFit({ width }: Context, { data = [] }: Axis) {
  return (longest(data) * CHARACTER + 6) * data.length <= width - 60;
}

export function categoriesAcross(context: Context, axis: Axis) {
  const base = common(context, axis);
  const { data = [] } = axis;
  // Numbers and dates can be skipped, since the reader infers the rest. Names cannot.
  const names = data.some((name) => !/^[\d\s:.TZQW/-]*$/.test(String(name)));
  const slanted = names && !labelsFit(context, axis);
  const every = names && data.length * 18 <= context.width - 60;
  return {
    ...base,
    axisLabel: {
      ...base.axisLabel,
      ...(every && { interval: 0, hideOverlap: false }),
      ...(slanted && { rotate: 45, width: 96, overflow: "truncate" }),
    },
  };
}

export function categoriesDown(context: Context, axis: Axis) {
  const base = common(context, axis);
  const width = Math.min(240, context.width * 0.36);
  return {
    ...base,
    inverse: true,
    axisLabel: { ...base.axisLabel, color: context.colours.ink, width, overflow: "truncate" },
  };
}
