// Target lines. The legend names them, since a label in the plot could cover a bar or its value.
import type { Series } from "../data";
import type { Context, LegendEntry } from "./drawing";
import { numbers } from "./numbers";

const DASHES = ["dashed", "dotted", "solid"];

export function targetsOf({ data, colours }: Context) {
  const ofSeries = ({ markLine, yAxisIndex = 0 }: Series) =>
    (markLine?.data ?? []).map(({ name, yAxis }) => ({ name, value: yAxis, axis: yAxisIndex }));
  return data.series.flatMap(ofSeries).map((target, index) => ({
    ...target,
    dash: DASHES[index % DASHES.length],
    colour: index < DASHES.length ? colours.ink : colours.colour(3),
  }));
}

export function targetLegend(context: Context): LegendEntry[] {
  const axes = [context.data.yAxis].flat();
  return targetsOf(context).map(({ name, value, axis, colour, dash }) => {
    const text = numbers(axes[axis]?.format).full(value);
    return { name: `${name}: ${text}${axis ? " (right axis)" : ""}`, colour, dash };
  });
}

/** Each has a series of its own, so that it stays when the reader hides another. */
export function targetSeries(context: Context, down: boolean) {
  return targetsOf(context).map(({ value, axis, colour, dash }) => ({
    type: "line",
    ...(!down && { yAxisIndex: axis }),
    data: [],
    markLine: {
      silent: true,
      symbol: "none",
      // The default would round the line's place to two decimals.
      precision: -1,
      label: { show: false },
      lineStyle: { color: colour, type: dash, width: 1.5 },
      data: [down ? { xAxis: value } : { yAxis: value }],
    },
  }));
}
