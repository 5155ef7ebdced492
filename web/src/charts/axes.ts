import type { Axis } from "../data";
import { extent, words } from "../format";
import { CHARACTER, type Context, longest } from "./drawing";
import { numbers } from "./numbers";
import { grainOf, periodNames, timeTicks } from "./periods";

/** Labels and axis names are kept inside these margins. */
export const grid = (bottom = 4) => ({
  left: 2,
  right: 10,
  top: 12,
  bottom,
  outerBoundsMode: "same",
  outerBoundsContain: "all",
});

/** The pixels that the value axes leave for the axis across. */
export const roomAcross = ({ width, data }: Context) =>
  width - ([data.yAxis].flat().length > 1 ? 110 : 60);

export const areWhole = (values: number[]) =>
  values.every((value) => Number.isNaN(value) || Number.isInteger(value));

export const isYear = ({ name = "", format }: Axis, values: number[]) =>
  /(^|[_. ])(year|yr)$/i.test(name) && !format && extent(values).max < 10_000;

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

export function nameAbove({ colours, width, data }: Context, axis: Axis, align: "left" | "right") {
  const room = width * ([data.yAxis].flat().length > 1 ? 0.36 : 0.75);
  const name = words(axis.name);
  // A list of the series' names is left to the legend, rather than cut.
  const isList = name.includes(", ") && data.series.length > 1;
  return {
    name: isList && name.length * CHARACTER > room ? "" : name,
    nameGap: 16,
    nameTextStyle: { color: colours.muted, fontSize: 12, align, width: room, overflow: "break" },
  };
}

export function valueAxis(context: Context, axis: Axis, values: number[], fromZero: boolean) {
  const base = common(context, axis);
  const formatter = isYear(axis, values) ? String : numbers(axis.format).ticks(values, fromZero);
  return {
    ...base,
    type: "value",
    scale: !fromZero,
    splitNumber: 4,
    minInterval: areWhole(values) ? 1 : 0,
    axisLine: { show: false },
    axisLabel: { ...base.axisLabel, formatter },
    splitLine: { ...base.splitLine, show: true },
  };
}

export function timeAxis(context: Context, axis: Axis, times: number[]) {
  const { min: first, max: last } = extent(times);
  const room = roomAcross(context);
  const ticks = timeTicks({ times, first, last, room }, grainOf(times, axis));
  const base = common(context, axis);
  return {
    ...base,
    axisLabel: {
      ...base.axisLabel,
      customValues: [...ticks.keys()],
      formatter: (time: number) => ticks.get(time) ?? "",
      lineHeight: 15,
      verticalAlign: "top",
    },
  };
}

const pitch = (context: Context, { data = [] }: Axis) => roomAcross(context) / data.length;

/** Whether each category has room for its name, written level. */
export function labelsFit(context: Context, axis: Axis) {
  return longest(periodNames(axis.data ?? [], axis)) * CHARACTER + 6 <= pitch(context, axis);
}

/** As labelsFit, when a name may take a few lines. */
export function wordsFit(context: Context, axis: Axis) {
  const names = periodNames(axis.data ?? [], axis);
  const widest = Math.max(longest(names.flatMap((name) => name.split(" "))), longest(names) / 3);
  return widest * CHARACTER + 6 <= pitch(context, axis);
}

function categories(context: Context, axis: Axis) {
  const base = common(context, axis);
  const names = periodNames(axis.data ?? [], axis);
  const shown = new Map(axis.data?.map((name, at) => [String(name), names[at]]));
  const formatter = (name: string) => shown.get(name) ?? name;
  return { ...base, axisLabel: { ...base.axisLabel, formatter } };
}

/** A slanted name takes two lines, where its neighbours leave room for them. */
function slant(room: number, characters: number) {
  const wraps = room >= 40 && characters * CHARACTER <= 220;
  const fit = wraps ? { overflow: "break", lineHeight: 13, margin: 14 } : { overflow: "truncate" };
  return { rotate: room < 24 ? 60 : 45, width: 120, ...fit };
}

export function categoriesAcross(context: Context, axis: Axis) {
  const base = categories(context, axis);
  const { data = [] } = axis;
  // Numbers and dates can be skipped, since the reader infers the rest. Names cannot.
  const names = data.some((name) => !/^[\d\s:.TZQW/-]*$/.test(String(name)));
  const wrapped = !labelsFit(context, axis) && wordsFit(context, axis);
  const slanted = names && !wordsFit(context, axis);
  const every = wrapped || (names && pitch(context, axis) >= 18);
  return {
    ...base,
    axisLabel: {
      ...base.axisLabel,
      ...(every && { interval: 0, hideOverlap: false }),
      ...(wrapped && { width: pitch(context, axis) - 4, overflow: "break", lineHeight: 14 }),
      ...(slanted && slant(pitch(context, axis), longest(data))),
    },
  };
}

const MOST_LINES = 4;
const LINE = 13;
const widthDown = ({ width }: Context) => Math.min(240, width * 0.38);

/** The pixels that the longest name needs, when it is wrapped beside its row. */
export function rowHeight(context: Context, { data = [] }: Axis) {
  const lines = (longest(data) * CHARACTER) / widthDown(context);
  // Lines break between words, so they are not full.
  return 6 + LINE * (lines <= 1 ? 1 : Math.min(MOST_LINES, Math.ceil(lines * 1.25)));
}

/** With `wraps`, the rows must be as high as rowHeight() says. */
export function categoriesDown(context: Context, axis: Axis, wraps = false) {
  const base = categories(context, axis);
  const width = widthDown(context);
  const isShort = longest(periodNames(axis.data ?? [], axis)) * CHARACTER < width * 0.7;
  const most = Math.floor((MOST_LINES * width) / CHARACTER / 1.25);
  const formatter = (name: string) => {
    const text = base.axisLabel.formatter(name);
    return text.length > most ? `${text.slice(0, most - 1)}…` : text;
  };
  const fit = wraps
    ? { overflow: "break", lineHeight: LINE, interval: 0, hideOverlap: false, formatter }
    : { overflow: "truncate" };
  return {
    ...base,
    inverse: true,
    axisLabel: {
      ...base.axisLabel,
      color: context.colours.ink,
      ...(!isShort && { width }),
      ...fit,
    },
  };
}
