// Lines, areas, bars and scatter plots.
import type { Axis, Point, Series } from "../data";
import { toNumber, words } from "../format";
import * as axes from "./axes";
import {
  type Context,
  coordinates,
  type Drawing,
  type Item,
  measure,
  named,
  textWidth,
  tip,
} from "./drawing";
import { dips, type EndLabel, endLabel, labelSeries } from "./labels";
import { numbers } from "./numbers";
import { grainOf, periodName, periodNames } from "./periods";
import { pitchOf, placesOf, type Plane, plane, pointsOf } from "./plane";
import { partLabel, stackEnds, stackTotals, totalLabels } from "./stacks";
import { targetLegend, targetSeries } from "./targets";

const LABEL_HEIGHT = 13;
const MAX_TIP_ROWS = 14;
const DASHES = ["solid", "dashed", "dotted"];
const SYMBOLS = ["circle", "diamond", "triangle", "rect"];

const isBar = ({ type }: Series) => type === "bar";

/** Over bars of many colours, no further one would stand out, so the first line is in ink. */
function colourOf({ data, colours }: Context, index: number) {
  const bars = data.series.filter(isBar).length;
  return bars > 2 && index === bars ? colours.ink : colours.colour(index);
}

function labelsOf(series: Series): EndLabel[] {
  const { label } = numbers(series.format);
  return pointsOf(series)
    .map(measure)
    .map((value) => ({ text: label(value), value }));
}

const textsOf = (labels: EndLabel[]) => labels.map(({ text }) => text);

/** A column's name as words, and a value of the data as it is. */
function seriesNames({ data }: Context) {
  const names = data.series.map(({ name = "", field }) => (name === field ? words(name) : name));
  return periodNames(names);
}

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
    // A label needs a symbol to stand by.
    showSymbol: context.data.value_labels === true || values.some((_, at) => marked(at)),
    symbol: "circle",
    symbolSize: (_: unknown, { dataIndex }: Item) => (marked(dataIndex) ? 7 : 0),
    lineStyle: {
      width: values.length > 300 ? 1.25 : 2,
      opacity,
      type: DASHES[lap % DASHES.length],
    },
    ...(series.areaStyle && { areaStyle: { opacity: fill * opacity } }),
    // An edge keeps a dot apart from a bar behind it.
    ...(context.data.series.some(isBar) && {
      itemStyle: { opacity, borderColor: context.colours.surface, borderWidth: 1 },
    }),
  };
}

function bar(series: Series, { down }: Plane) {
  return {
    barMaxWidth: down ? 20 : series.stack ? 72 : 56,
    barGap: "10%",
    ...(series.stack && { barCategoryGap: "20%" }),
  };
}

function valueLabel(context: Context, series: Series, index: number, layout: Plane) {
  if (series.stack) return { label: partLabel(context, series, index, layout) };
  const texts = textsOf(labelsOf(series));
  const formatter = ({ dataIndex }: Item) => texts[dataIndex] ?? "";
  // Among bars, the labels of a line are framed in its colour, so that neither passes for the other.
  const frame = !isBar(series) &&
    context.data.series.length > 1 && {
      borderColor: colourOf(context, index),
      borderWidth: 1,
      borderRadius: 3,
      padding: [1, 3],
    };
  const style = endLabel(context, { ...layout, upright: layout.upright && isBar(series) });
  return {
    ...(!isBar(series) && { z: 7 }),
    label: { ...style, ...frame, formatter },
    labelLayout: { hideOverlap: true },
  };
}

function scatter(series: Series, index: number) {
  const size = pointsOf(series).length;
  return {
    symbol: SYMBOLS[index % SYMBOLS.length],
    symbolSize: size > 500 ? 5 : size > 60 ? 8 : 11,
  };
}

function styled(context: Context, series: Series, index: number, layout: Plane, labelled: boolean) {
  const categories = context.data.xAxis?.data ?? [];
  const isLine = series.type === "line";
  const solid = series.type === "scatter" ? 0.75 : 1;
  const opacity = context.opacity(series.name, series.field, ...(isLine ? categories : []));
  const shared = solid * opacity;
  const hangs = labelled && isBar(series) && !series.stack;
  // A crowded line has a label at every few points, back from its last.
  const texts = labelled && isLine ? textsOf(labelsOf(series)) : [];
  const stride = texts.length ? Math.ceil((textWidth(context, texts) + 6) / pitchOf(context)) : 1;
  const ends = texts.length && isBar(context.first) ? endsOf(context) : [];
  const point = (given: Point, at: number) => {
    const own =
      solid * context.opacity(series.name, series.field, categories[at], named(given).name);
    // A style for each point is slow to draw, so only those that differ have one.
    return {
      ...named(given),
      ...(own !== shared && { itemStyle: { opacity: own } }),
      ...(hangs && measure(given) < 0 && { label: endLabel(context, layout, true) }),
      ...(dips(layout, series, at, ends[at]) && { label: { position: "bottom" } }),
      ...((texts.length - 1 - at) % stride > 0 && { label: { show: false } }),
    };
  };
  return {
    ...series,
    markLine: undefined,
    color: colourOf(context, index),
    itemStyle: { opacity: shared },
    data: context.hidden.has(index) ? [] : pointsOf(series).map(point),
    ...(isLine && line(context, series, index, opacity)),
    ...(isBar(series) && bar(series, layout)),
    ...(series.type === "scatter" && scatter(series, index)),
    ...(labelled && valueLabel(context, series, index, layout)),
  };
}

/** Names a place on the x axis. */
function placeNames(context: Context, x: Axis): (place: unknown, index: number) => string {
  if (x.type === "time") {
    const grain = grainOf(placesOf(context), x);
    return (place) => periodName(toNumber(place), grain);
  }
  if (x.type === "value")
    return axes.isYear(x, placesOf(context)) ? String : numbers(x.format).full;
  const names = periodNames(x.data ?? [], x);
  return (_, index) => names[index] ?? "";
}

function tooltip(context: Context, x: Axis, y: Axis) {
  const { data, first } = context;
  const place = placeNames(context, x);
  const names = seriesNames(context);
  if (first.type === "scatter") {
    const formatter = ({ name, seriesName, value }: Item) =>
      tip(data.series.length > 1 ? seriesName : "", [
        {
          name: words(x.name),
          value: x.type === "category" ? name : place(coordinates(value)[0], 0),
        },
        { name: words(y.name), value: numbers(y.format).full(coordinates(value)[1]) },
      ]);
    return { trigger: "item", formatter };
  }
  const totals = stackTotals(context);
  const row = ({ seriesIndex, dataIndex, value, color }: Item) => {
    const { format, amount_format, data: points } = data.series[seriesIndex] ?? first;
    const { amount } = named(points?.[dataIndex] ?? null);
    const text =
      amount === undefined
        ? numbers(format).full(measure(value))
        : `${numbers(format).label(measure(value))} (${numbers(amount_format).full(amount)})`;
    return { name: names[seriesIndex], value: text, colour: color };
  };
  const formatter = (all: Item[]) => {
    const items = all.filter(({ seriesIndex }) => seriesIndex < data.series.length);
    const { axisValue, dataIndex = 0 } = items[0] ?? {};
    const rest = items.length - MAX_TIP_ROWS;
    const total = { name: "Total", value: numbers(first.format).full(totals[dataIndex]) };
    return tip(place(axisValue, dataIndex), [
      ...items.slice(0, MAX_TIP_ROWS).map(row),
      ...(rest > 0 ? [{ name: `and ${rest} more`, value: "" }] : []),
      ...(totals.length ? [total] : []),
    ]);
  };
  return { trigger: "axis", axisPointer: { type: isBar(first) ? "shadow" : "line" }, formatter };
}

function reachOf(context: Context) {
  const { data, hidden } = context;
  const stacked = stackEnds(context).flatMap(({ above, below }) => [above, below]);
  return [data.yAxis].flat().map((_, axis) => {
    const own = data.series.filter(
      ({ yAxisIndex = 0, stack }, index) => yAxisIndex === axis && !stack && !hidden.has(index),
    );
    return [...own.flatMap(pointsOf).map(measure), ...(axis ? [] : stacked)];
  });
}

/** Unless the chart says, only a lone series of bars has labels, and only where they fit. */
function isLabelled(context: Context) {
  const { data, first } = context;
  if (data.value_labels !== undefined) return data.value_labels;
  if (data.series.length > 1 || !isBar(first)) return false;
  const fits = textWidth(context, textsOf(labelsOf(first))) <= pitchOf(context);
  return fits || plane(context, { reach: reachOf(context), abreast: 1, labels: [] }).down;
}

/** The labels that need room at the ends of the bars, or else at the points of a line. */
function endsOf(context: Context) {
  const { data, first, hidden } = context;
  if (!isBar(first)) return labelsOf(first);
  const shown = data.series.filter((series, index) => isBar(series) && !hidden.has(index));
  const ends = first.stack ? totalLabels(context) : shown.flatMap(labelsOf);
  const room = pitchOf(context) / (first.stack ? 1 : shown.length);
  return room < LABEL_HEIGHT && data.xAxis?.type !== "category" ? [] : ends;
}

export function cartesian(context: Context): Drawing {
  const { data, first } = context;
  const labelled = isLabelled(context);
  const bars = data.series.filter(isBar);
  const abreast = first.stack ? 1 : bars.length;
  const ends = labelled ? endsOf(context) : [];
  const layout = plane(context, { reach: reachOf(context), abreast, labels: textsOf(ends) });
  const isAlone = abreast === 1 && ends.length > 0;
  // The bars come first: where their labels must stand upright, a line over them has none.
  const labelsLines = !(isBar(first) && layout.upright);
  const hasOwnLabels = (series: Series) =>
    labelled &&
    (isBar(series) ? series.stack !== undefined || (!isAlone && ends.length > 0) : labelsLines);
  const names = seriesNames(context);
  const legend = data.series.map((series, index) => ({
    name: `${names[index]}${series.yAxisIndex ? " (right axis)" : ""}`,
    colour: colourOf(context, index),
    dash: bars.length && !isBar(series) ? "solid" : undefined,
    series: index,
  }));
  return {
    height: layout.height,
    legendTitle: words(data.legend?.name),
    legend: [...(legend.length > 1 || data.legend ? legend : []), ...targetLegend(context)],
    option: {
      ...layout.option,
      tooltip: tooltip(context, data.xAxis ?? {}, [data.yAxis].flat()[0] ?? {}),
      series: [
        ...data.series.map((series, index) =>
          styled(context, series, index, layout, hasOwnLabels(series)),
        ),
        ...(isAlone ? [labelSeries(context, layout, ends)] : []),
        ...targetSeries(context, layout.down),
      ],
    },
  };
}
