// The grid and the axes on which lines, bars, scatter plots and waterfalls are drawn.
import type { Axis, Series } from "../data";
import { extent, toNumber } from "../format";
import * as axes from "./axes";
import { type Context, coordinates, heightFor, NARROW, textWidth } from "./drawing";
import { type Scale, zeroScales } from "./scales";
import { targetsOf } from "./targets";

const MAX_BARS_DOWN = 60;

export interface Contents {
  /** For each value axis, the values that it must reach. */
  reach: number[][];
  /** How many bars stand side by side at one place. */
  abreast: number;
  /** The labels at the ends of bars. */
  labels: string[];
}

export interface Plane {
  /** Whether the bars lie down. */
  down: boolean;
  /** The pixels that one bar has across, with the gap beside it. */
  slot: number;
  /** Whether the labels of bars are turned upright, for lack of room. */
  upright: boolean;
  /** The pixels from zero to a value, on an axis that starts there. Negative below zero. */
  pixels(value: number, axis?: number): number;
  height: number;
  option: object;
}

export const pointsOf = (series: Series) => series.data ?? [];

export const placesOf = ({ data }: Context) =>
  data.series.flatMap(pointsOf).map((point) => toNumber(coordinates(point)[0]));

/** The pixels between neighbouring places on the x axis. */
export function pitchOf(context: Context) {
  const room = axes.roomAcross(context);
  const { data: names } = context.data.xAxis ?? {};
  if (names) return room / names.length;
  const places = [...new Set(placesOf(context))].sort((a, b) => a - b);
  const { min: step } = extent(places.slice(1).map((place, at) => place - (places[at] ?? 0)));
  return room / (((places.at(-1) ?? 0) - (places[0] ?? 0)) / step + 1);
}

/** The ends of an axis that leave `pixels` free beyond its first and last places. */
function padded(context: Context, pixels: number) {
  const { min, max } = extent(placesOf(context));
  const pad = ((max - min) * pixels) / (axes.roomAcross(context) - 2 * pixels);
  return pad > 0 && { min: min - pad, max: max + pad };
}

/** `margin` is the room that the label of a line's first or last point needs beside it. */
function across(context: Context, x: Axis, margin: number) {
  const bars = context.data.series.some(({ type }) => type === "bar");
  const ends = !bars && padded(context, margin);
  if (x.type === "time") return { ...axes.timeAxis(context, x, placesOf(context)), ...ends };
  if (x.type !== "value") {
    const numbered = x.data?.every((name) => !Number.isNaN(toNumber(name)));
    return { ...axes.categoriesAcross(context, x), ...(numbered && axes.nameBelow(x)) };
  }
  const dots = context.first.type === "scatter";
  const base = axes.valueAxis(context, x, placesOf(context), false);
  return {
    ...base,
    ...axes.nameBelow(x),
    ...(!dots && { splitLine: { show: false } }),
    ...(!dots && !bars && { min: "dataMin", max: "dataMax" }),
    ...(ends && {
      ...ends,
      axisLabel: { ...base.axisLabel, showMinLabel: false, showMaxLabel: false },
    }),
  };
}

/** Bars lie down when their names or their values would not fit. */
function liesDown(context: Context, { reach, abreast }: Contents, isCrowded: boolean) {
  const { xAxis: x = {}, series, waterfall } = context.data;
  return (
    x.type === "category" &&
    reach.length === 1 &&
    series.every(({ type }) => type === "bar") &&
    (x.data?.length ?? 0) * abreast <= MAX_BARS_DOWN &&
    x.data?.some((name) => Number.isNaN(toNumber(name))) === true &&
    (isCrowded || !(waterfall ? axes.wordsFit(context, x) : axes.labelsFit(context, x)))
  );
}

/** `headroom` is the part of an axis that is kept free beyond its values, for their labels. */
function scalesFor({ data }: Context, reach: number[][], headroom: number) {
  return zeroScales(
    reach.map((values, index) => {
      const { min, max } = extent([0, ...values]);
      const isFull = [data.yAxis].flat()[index]?.max === 1;
      const extra = isFull ? 0 : (max - min) * headroom;
      const isWhole = !isFull && axes.areWhole(values);
      return { min: min && min - extra, max: isFull ? 1 : max && max + extra, isWhole, isFull };
    }),
  );
}

/** A line's axis need not start at zero, but must reach its targets. */
function reaching(values: number[]) {
  const { min, max } = extent(values);
  const interval = zeroScales([{ min: 0, max: max - min, isWhole: false }])[0]?.interval ?? 1;
  const edge = (steps: number) => Number((steps * interval).toPrecision(12));
  return {
    min: edge(Math.ceil(min / interval) - 1),
    max: edge(Math.floor(max / interval) + 1),
    interval,
  };
}

export function plane(context: Context, contents: Contents): Plane {
  const { data, width } = context;
  const x = data.xAxis ?? {};
  const targets = targetsOf(context);
  const targetsOn = (index: number) => targets.filter(({ axis }) => axis === index);
  const reach = contents.reach.map((values, index) => [
    ...values,
    ...targetsOn(index).map(({ value }) => value),
  ]);
  const slot = (pitchOf(context) * (contents.abreast > 1 ? 0.8 : 1)) / (contents.abreast || 1);
  const labelWidth = textWidth(context, contents.labels);
  const isCrowded = contents.labels.length > 0 && labelWidth > slot;
  const down = liesDown(context, contents, isCrowded);
  const size = x.data?.length ?? 0;
  const height = down
    ? Math.max(
        size > 4 ? 280 : 180,
        60 + size * Math.max(14 + 15 * contents.abreast, axes.rowHeight(context, x)),
      )
    : heightFor(width);
  const length = down ? width * 0.6 - labelWidth : height - 90;

  const upright = isCrowded && !down;
  const isLabelled = contents.labels.length > 0 || data.value_labels;
  const headroom = isLabelled && !down ? (upright ? labelWidth * 1.3 : 18) / length : 0;
  // Length and area mislead unless they start at zero.
  const fromZero = data.series.some((series) => series.type === "bar" || series.areaStyle);
  const scales: Scale[] = fromZero ? scalesFor(context, reach, headroom) : [];
  const measures = [data.yAxis ?? {}].flat().map((axis, index) => {
    const values = reach[index] ?? [];
    return {
      ...axes.valueAxis(context, axis, values, fromZero),
      ...(down ? axes.nameBelow(axis) : axes.nameAbove(context, axis, index ? "right" : "left")),
      ...(scales[index] ?? (targetsOn(index).length > 0 && reaching(values))),
      // Ticks have no room here, and each bar has its value.
      ...(down &&
        width < NARROW &&
        contents.labels.length > 0 && {
          axisLabel: { show: false },
          splitLine: { show: false },
          nameGap: 10,
        }),
      ...(index > 0 && { alignTicks: !fromZero, splitLine: { show: false } }),
    };
  });
  const pixels = (value: number, axis = 0) => {
    const { min = 0, max = 1 } = scales[axis] ?? {};
    return (value / (max - min)) * length;
  };
  return {
    down,
    slot,
    upright,
    height,
    pixels,
    option: {
      grid: { ...axes.grid(), ...(down && { right: Math.max(16, labelWidth * 1.15), top: 4 }) },
      xAxis: down ? measures : across(context, x, contents.labels.length && labelWidth / 2 + 2),
      yAxis: down ? axes.categoriesDown(context, x, true) : measures,
    },
  };
}
