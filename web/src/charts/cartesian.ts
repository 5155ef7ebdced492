// Lines, areas, bars and scatter plots.
import type { Axis, Point, Series } from "../data";
import { full, instant, short, toNumber, words } from "../format";
import * as axes from "./axes";
import { type Context, coordinates, type Drawing, type Item, measure, named, tip } from "./drawing";

const MAX_BARS_DOWN = 60;
const MAX_TIP_ROWS = 14;
const DASHES = ["solid", "dashed", "dotted"];
const SYMBOLS = ["circle", "diamond", "triangle", "rect"];

const pointsOf = (series: Series) => series.data ?? [];

function line(context: Context, series: Series, index: number, opacity: number) {
  const values = pointsOf(series).map(measure);
  const gap = (at: number) => Number.isNaN(values[at] ?? NaN);
  // A point between two gaps has no line to show it.
  const marked = (at: number) => !gap(at) && (values.length <= 16 || (gap(at - 1) && gap(at + 1)));
  const lap = Math.floor(index / context.colours.series.length);
  const fill = context.data.series.length > 1 ? 0.12 : 0.18;
  return {
    connectNulls: false,
    showAllSymbol: true,
    showSymbol: values.some((_, at) => marked(at)),
    symbol: "circle",
    symbolSize: (_: unknown, { dataIndex }: Item) => (marked(dataIndex) ? 6 : 0),
    lineStyle: {
      width: values.length > 300 ? 1.25 : 2,
      opacity,
      type: DASHES[lap % DASHES.length],
    },
    ...(series.areaStyle && { areaStyle: { opacity: fill * opacity } }),
  };
}

function bar({ data, colours, width }: Context, series: Series, down: boolean) {
  const alone = data.series.length === 1;
  const formatter = ({ value }: Item) => short(measure(value));
  return {
    barMaxWidth: down ? 20 : 56,
    barGap: "10%",
    label: {
      show: alone && (down || pointsOf(series).length * 46 < width - 60),
      position: down ? "right" : "top",
      color: colours.muted,
      fontSize: 11,
      formatter,
    },
  };
}

function scatter(series: Series, index: number) {
  const size = pointsOf(series).length;
  return {
    symbol: SYMBOLS[index % SYMBOLS.length],
    symbolSize: size > 500 ? 5 : size > 60 ? 8 : 11,
  };
}

function styled(context: Context, series: Series, index: number, down: boolean) {
  const categories = context.data.xAxis?.data ?? [];
  const isLine = series.type === "line";
  const solid = series.type === "scatter" ? 0.75 : 1;
  const opacity = context.opacity(series.name, ...(isLine ? categories : []));
  const shared = solid * opacity;
  const point = (given: Point, at: number) => {
    const own = solid * context.opacity(series.name, categories[at], named(given).name);
    const value = down ? measure(given) : named(given).value;
    const outward = measure(given) < 0 && !down && { label: { position: "bottom" } };
    // A style for each point is slow to draw, so only those that differ have one.
    return {
      ...named(given),
      value,
      ...(own !== shared && { itemStyle: { opacity: own } }),
      ...outward,
    };
  };
  return {
    ...series,
    color: context.colours.colour(index),
    itemStyle: { opacity: shared },
    data: context.hidden.has(index) ? [] : pointsOf(series).map(point),
    ...(isLine && line(context, series, index, opacity)),
    ...(series.type === "bar" && bar(context, series, down)),
    ...(series.type === "scatter" && scatter(series, index)),
  };
}

function tooltip({ data, first }: Context, x: Axis, y: Axis) {
  const position = (value: unknown) => {
    if (x.type === "time") return instant(value as string | number);
    return x.type === "value" && !axes.isYear(x) ? full(value) : String(value);
  };
  if (first.type === "scatter") {
    const formatter = ({ name, seriesName, value }: Item) =>
      tip(data.series.length > 1 ? seriesName : "", [
        {
          name: words(x.name),
          value: x.type === "category" ? name : position(coordinates(value)[0]),
        },
        { name: words(y.name), value: full(coordinates(value)[1]) },
      ]);
    return { trigger: "item", formatter };
  }
  const formatter = (items: Item[]) => {
    const rows = items.slice(0, MAX_TIP_ROWS).map((item) => ({
      name: data.series[item.seriesIndex]?.name,
      value: full(measure(item.value)),
      colour: item.color,
    }));
    const rest = items.length - rows.length;
    const more = rest ? [{ name: `and ${rest} more`, value: "" }] : [];
    return tip(position(items[0]?.axisValue), [...rows, ...more]);
  };
  return {
    trigger: "axis",
    axisPointer: { type: first.type === "bar" ? "shadow" : "line" },
    formatter,
  };
}

function across(context: Context, x: Axis) {
  const { series } = context.data;
  const bars = series.some(({ type }) => type === "bar");
  const values = series.flatMap(pointsOf).map((point) => toNumber(coordinates(point)[0]));
  if (x.type === "time") return axes.timeAxis(context, x, values);
  if (x.type !== "value") {
    const numbered = x.data?.every((name) => !Number.isNaN(toNumber(name)));
    return { ...axes.categoriesAcross(context, x), ...(numbered && axes.nameBelow(x)) };
  }
  const dots = context.first.type === "scatter";
  return {
    ...axes.valueAxis(context, x, values, false),
    ...axes.nameBelow(x),
    ...(!dots && { splitLine: { show: false } }),
    ...(!dots && !bars && { min: "dataMin", max: "dataMax" }),
  };
}

export function cartesian(context: Context): Drawing {
  const { data, colours, first } = context;
  const x = data.xAxis ?? {};
  const ys = [data.yAxis ?? {}].flat();
  const size = x.data?.length ?? 0;
  // Bars lie down when their names would not fit beneath them.
  const down =
    x.type === "category" &&
    ys.length === 1 &&
    data.series.every(({ type }) => type === "bar") &&
    size * data.series.length <= MAX_BARS_DOWN &&
    x.data?.some((name) => Number.isNaN(toNumber(name))) === true &&
    !axes.labelsFit(context, x);

  const measures = ys.map((axis, index) => {
    const own = data.series.filter((series) => (series.yAxisIndex ?? 0) === index);
    const values = own.flatMap(pointsOf).map(measure);
    // Length and area mislead unless they start at zero.
    const fromZero = own.some((series) => series.type === "bar" || series.areaStyle);
    return {
      ...axes.valueAxis(context, axis, values, fromZero),
      ...(down ? axes.nameBelow(axis) : axes.nameAbove(context, axis, index ? "right" : "left")),
      ...(index > 0 && { alignTicks: true, splitLine: { show: false } }),
    };
  });
  const side = (series: Series) => (series.yAxisIndex ? " (right axis)" : "");
  const legend = data.series.map((series, index) => ({
    name: `${series.name ?? ""}${side(series)}`,
    colour: colours.colour(index),
    series: index,
  }));
  return {
    height: down
      ? Math.max(size > 4 ? 280 : 180, 60 + size * (12 + 15 * data.series.length))
      : undefined,
    legend: legend.length > 1 ? legend : [],
    option: {
      grid: { ...axes.grid(), ...(down && first.type === "bar" && { right: 36, top: 4 }) },
      xAxis: down ? measures : across(context, x),
      yAxis: down ? axes.categoriesDown(context, x) : measures,
      tooltip: tooltip(context, x, ys[0] ?? {}),
      series: data.series.map((series, index) => styled(context, series, index, down)),
    },
  };
}
