// Heat maps, on a grid of categories or on a calendar.
import type { Scalar } from "../data";
import { extent, instant, words } from "../format";
import * as axes from "./axes";
import {
  type Context,
  coordinates,
  DAY,
  type Drawing,
  type Item,
  measure,
  named,
  tip,
} from "./drawing";
import { numbers } from "./numbers";

function scale({ data, first, colours }: Context) {
  const { min, max } = data.visualMap ?? extent((first.data ?? []).map(measure));
  // With both signs, the neutral colour belongs to zero.
  const signed = min < 0 && max > 0;
  const high = signed ? Math.max(-min, max) : max;
  const low = signed ? -high : min;
  const { label } = numbers(first.format);
  return {
    type: "continuous",
    min: low === high ? low - 1 : low,
    max: high,
    text: [label(high), label(low)],
    formatter: label,
    orient: "horizontal",
    left: "center",
    bottom: 0,
    itemWidth: 10,
    itemHeight: 140,
    textStyle: { color: colours.muted },
    inRange: { color: signed ? colours.diverging : colours.ramp },
  };
}

export function heatmap(context: Context): Drawing {
  const { data, first, colours } = context;
  const x = data.xAxis ?? {};
  const [y = {}] = [data.yAxis ?? {}].flat();
  const nameAt = (names: Scalar[] = [], at: Scalar = null) =>
    String(typeof at === "number" ? names[at] : at);
  const formatter = ({ value }: Item) => {
    const [column, row] = coordinates(value);
    return tip("", [
      { name: words(x.name), value: nameAt(x.data, column) },
      { name: words(y.name), value: nameAt(y.data, row) },
      { name: words(first.name), value: numbers(first.format).full(measure(value)) },
    ]);
  };
  const cells = (first.data ?? []).map((point) => {
    const [column, row] = coordinates(point);
    const opacity = context.opacity(nameAt(x.data, column), nameAt(y.data, row));
    return { ...named(point), itemStyle: { opacity } };
  });
  const dense = (x.data?.length ?? 0) * 8 > context.width;
  const rows = y.data?.length ?? 0;
  const wraps = rows * axes.rowHeight(context, y) <= 600;
  return {
    height: Math.min(720, Math.max(300, 120 + rows * Math.max(24, axes.rowHeight(context, y)))),
    option: {
      grid: axes.grid(36),
      xAxis: {
        ...axes.categoriesAcross(context, x),
        ...axes.nameBelow(x),
        axisLine: { show: false },
      },
      yAxis: {
        ...axes.categoriesDown(context, y, wraps),
        ...axes.nameAbove(context, y, "left"),
        nameLocation: "start",
        nameGap: 8,
        axisLine: { show: false },
      },
      visualMap: scale(context),
      tooltip: { formatter },
      series: {
        ...first,
        data: cells,
        itemStyle: { borderColor: colours.surface, borderWidth: dense ? 0 : 1.5 },
      },
    },
  };
}

const isoDay = (time: number) => new Date(time).toISOString().slice(0, 10);

/** Each year has its own strip; where a year is too wide to read, each half has. */
function strips(days: string[], width: number) {
  const { min, max } = extent(days.map((day) => Date.parse(day)));
  const halves = width < 520 && max - min > 190 * DAY;
  const stripOf = (day: string) => day.slice(0, 4) + (halves && day.slice(5, 7) > "06" ? "b" : "a");
  const keys = [...new Set(days.map(stripOf))].sort();
  return keys.map((key) => {
    const year = key.slice(0, 4);
    const start = `${year}-${key.endsWith("b") ? "07" : "01"}-01`;
    const end = `${year}-${halves && key.endsWith("a") ? "06-30" : "12-31"}`;
    const range = keys.length > 1 ? [start, end] : [`${isoDay(min).slice(0, 8)}01`, isoDay(max)];
    const weeks =
      Math.ceil((Date.parse(range[1] ?? "") - Date.parse(range[0] ?? "")) / DAY / 7) + 1;
    return { range, weeks, holds: (day: string) => stripOf(day) === key };
  });
}

export function calendar(context: Context): Drawing {
  const { first, colours, width } = context;
  const cells = (first.data ?? []).map((point) => {
    const [when] = coordinates(point);
    const day = typeof when === "number" ? isoDay(when) : String(when).slice(0, 10);
    return { day, value: [day, measure(point)], itemStyle: { opacity: context.opacity(day) } };
  });
  const parts = strips(
    cells.map(({ day }) => day),
    width,
  );
  const weeks = extent(parts.map((part) => part.weeks)).max;
  const cell = Math.min(28, (width - 52) / weeks);
  const pitch = cell * 7 + 36;
  const label = { color: colours.muted, fontSize: 11 };
  const formatter = ({ value }: Item) =>
    tip(instant(coordinates(value)[0] ?? ""), [
      { name: words(first.name), value: numbers(first.format).full(measure(value)) },
    ]);
  return {
    height: parts.length * pitch + 36,
    option: {
      // The calendar reads and lays out its days in local time, so plain dates stay as written.
      useUTC: false,
      visualMap: scale(context),
      tooltip: { formatter },
      calendar: parts.map(({ range }, index) => ({
        range,
        top: 24 + index * pitch,
        left: 48 + Math.max(0, (width - 52 - cell * weeks) / 2),
        cellSize: cell,
        splitLine: { show: false },
        itemStyle: { color: "transparent", borderColor: colours.rule, borderWidth: 0.5 },
        dayLabel: { ...label, firstDay: 1, margin: 6, nameMap: ["S", "M", "", "W", "", "F", ""] },
        monthLabel: label,
        yearLabel: { ...label, fontSize: 12, fontFamily: colours.font, margin: 28 },
      })),
      series: parts.map(({ holds }, index) => ({
        type: "heatmap",
        coordinateSystem: "calendar",
        calendarIndex: index,
        data: cells.filter(({ day }) => holds(day)),
        itemStyle: { borderColor: colours.surface, borderWidth: 1.5 },
      })),
    },
  };
}
