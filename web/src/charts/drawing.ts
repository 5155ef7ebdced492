// What each kind of chart is given, and gives back.
//
// Names come from the data. They stay text because every formatter is a function, no label
// declares `rich` styles, and tooltips are built as DOM nodes.
import type { ChartData, NamedPoint, Point, Scalar, Series } from "../data";
import { element, swatch } from "../dom";
import { toNumber } from "../format";
import type { EChartsCoreOption } from "./library";
import type { Palette } from "./palette";

export interface Context {
  data: ChartData;
  first: Series;
  colours: Palette;
  width: number;
  /** The series that the reader switched off, by position. */
  hidden: Set<number>;
  /** Below 1 for what a story's step leaves in the background. */
  opacity(...names: unknown[]): number;
}

export interface LegendEntry {
  name: string;
  colour: string;
  /** Set where the entry can switch its series off. */
  series?: number;
  /** For a line: its style, as CSS names it. */
  dash?: string;
}

export interface Drawing {
  option: EChartsCoreOption;
  height?: number;
  legend?: LegendEntry[];
  legendTitle?: string;
}

/** What ECharts passes to a formatter. */
export interface Item {
  name: string;
  seriesName: string;
  seriesIndex: number;
  dataIndex: number;
  value: Scalar | Scalar[];
  color: string;
  axisValue?: string | number;
  dataType?: string;
  data: { source?: string; target?: string };
}

export const DAY = 86_400_000;
export const NARROW = 480;
/** A little over the mean width of a label's character, in pixels. */
export const CHARACTER = 6.8;

const ruler = document.createElement("canvas").getContext("2d");

/** The pixels that the longest of some values' labels takes, with a gap to the next. */
export function textWidth({ colours }: Context, texts: string[]) {
  const length = longest(texts);
  if (!ruler) return length * CHARACTER;
  ruler.font = `11px ${colours.font}`;
  return ruler.measureText(texts.find((text) => text.length === length) ?? "").width + 6;
}

export const heightFor = (width: number) => (width < NARROW ? 280 : width < 800 ? 320 : 360);

export function named(point: Point): NamedPoint {
  return typeof point === "object" && point && !Array.isArray(point) ? point : { value: point };
}

export function coordinates(point: Point) {
  const { value = null } = named(point);
  return Array.isArray(value) ? value : [value];
}

/** A point's measure is its last coordinate. */
export const measure = (point: Point) => toNumber(coordinates(point).at(-1));

export const longest = (names: unknown[]) =>
  names.reduce<number>((most, name) => Math.max(most, String(name).length), 0);

export function tip(heading: string, rows: { name?: string; value: string; colour?: string }[]) {
  const lines = rows.map(({ name, value, colour }) =>
    element(
      "div",
      "",
      colour && swatch(colour),
      element("span", "name", name),
      element("b", "", value),
    ),
  );
  return element("div", "tip", heading && element("p", "", heading), ...lines);
}
