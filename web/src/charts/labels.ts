// The labels at the ends of bars.
import type { Series } from "../data";
import { type Context, coordinates, type Item, measure } from "./drawing";
import { type Plane, pointsOf } from "./plane";

export interface EndLabel {
  text: string;
  /** Where on the value axis it stands. */
  value: number;
  /** The right end of a bar that lies down, unless that is its value or zero. */
  right?: number;
}

/** The style of a value's label at the end of its bar. */
export function endLabel({ colours }: Context, { down, upright }: Plane, sinks = false) {
  return {
    show: true,
    position: down ? "right" : sinks ? "bottom" : "top",
    ...(upright && { rotate: 90, align: sinks ? "right" : "left", verticalAlign: "middle" }),
    color: colours.ink,
    fontSize: 11,
    // ECharts takes the height of a line from a Chinese character, which a font may lack.
    lineHeight: 12,
    // A grid line or a target may pass behind it.
    backgroundColor: colours.surface,
    padding: [0, 1],
    distance: 3,
    minMargin: 2,
  };
}

/** The pixels within which a line's point and a bar's end would contend for one label's room. */
const NEAR = 22;

/** How many pixels a line passes above the end of a bar. NaN where either has no value. */
function clearance(layout: Plane, line: Series, at: number, end = NaN) {
  return layout.pixels(measure(line.data?.[at] ?? null), line.yAxisIndex) - layout.pixels(end);
}

/** A line that runs just below a bar's end has its label beneath it. */
export function dips(layout: Plane, line: Series, at: number, end?: EndLabel) {
  const gap = clearance(layout, line, at, end?.value);
  return gap < 0 && gap > -NEAR;
}

/** An unseen series with a label at each place. A bar's own label would lie under any line. */
export function labelSeries(context: Context, layout: Plane, labels: EndLabel[]) {
  const formatter = ({ dataIndex }: Item) => labels[dataIndex]?.text ?? "";
  const lines = context.data.series.filter(({ type }) => type === "line");
  // A line just above a bar's end pushes the label into the bar.
  const isCrossed = (at: number, value: number) =>
    lines.map((line) => clearance(layout, line, at, value)).some((gap) => gap >= 0 && gap < NEAR);
  return {
    type: "scatter",
    silent: true,
    symbolSize: 1,
    itemStyle: { color: "transparent", opacity: 1 },
    z: 6,
    data: pointsOf(context.first).map((point, at) => {
      const { text, value = 0 } = labels[at] ?? {};
      const place = coordinates(point).slice(0, -1);
      // Lying down, every label is on the right, where it cannot run into the names.
      const height = text
        ? layout.down
          ? (labels[at]?.right ?? Math.max(0, value))
          : value
        : null;
      return {
        value: place.length ? [...place, height] : height,
        ...((value < 0 || isCrossed(at, value)) && { label: endLabel(context, layout, true) }),
      };
    }),
    label: {
      ...endLabel(context, layout),
      ...(context.data.has_totals && { fontWeight: 600 }),
      formatter,
    },
    labelLayout: { hideOverlap: true },
  };
}
