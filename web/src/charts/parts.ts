// Parts of a whole: pie, treemap, funnel and gauge.
import type { NamedPoint } from "../data";
import { share, words } from "../format";
import { type Context, type Drawing, type Item, measure, named, NARROW, tip } from "./drawing";
import { numbers } from "./numbers";
import { inkOn } from "./palette";

function slices({ first, opacity }: Context, colour: (index: number) => string) {
  return (first.data ?? []).map(named).map((point, index) => ({
    ...point,
    itemStyle: { color: colour(index), opacity: opacity(point.name) },
  }));
}

function sum(points: NamedPoint[]): number {
  return points.reduce((total, point) => total + (measure(point) || sum(point.children ?? [])), 0);
}

function shareTip({ first }: Context, whole: number, of: string) {
  return {
    formatter: ({ name, value }: Item) =>
      tip(name, [
        { name: words(first.name), value: numbers(first.format).full(measure(value)) },
        { name: of, value: share(measure(value) / whole) },
      ]),
  };
}

export function pie(context: Context): Drawing {
  const { first, colours, width } = context;
  const data = slices(context, colours.colour);
  const total = sum(data);
  const { label } = numbers(first.format);
  const size = (value: number) =>
    `${context.data.value_labels ? `${label(value)} · ` : ""}${share(value / total)}`;
  const caption = (name = "", value: number) => `${name} · ${size(value)}`;
  const labelled = width >= NARROW && data.length <= 12;
  const radius = Math.min(120, width * 0.19);
  const entry = (slice: (typeof data)[number]) => ({
    name: caption(slice.name, measure(slice)),
    colour: slice.itemStyle.color,
  });
  return {
    height: labelled ? undefined : 240,
    legend: labelled ? [] : data.map(entry),
    option: {
      tooltip: shareTip(context, total, "share"),
      series: {
        ...first,
        data,
        radius: labelled ? [0.6 * radius, radius] : ["54%", "90%"],
        itemStyle: { borderColor: colours.surface, borderWidth: 2 },
        labelLine: { show: labelled, lineStyle: { color: colours.muted, opacity: 0.5 } },
        label: {
          show: labelled,
          color: colours.ink,
          lineHeight: 15,
          formatter: ({ name, value }: Item) => `${name}\n${size(measure(value))}`,
        },
      },
    },
  };
}

export function treemap(context: Context): Drawing {
  const { first, colours } = context;
  const points = (first.data ?? []).map(named);
  // Colour tells groups apart. Without groups it would say nothing that the labels do not.
  const grouped = points.some((point) => point.children);
  const tile = (point: NamedPoint, color: string, parent?: string): object => ({
    ...point,
    children: point.children?.map((child) => tile(child, color, point.name)),
    itemStyle: { color: context.opacity(point.name, parent) < 1 ? colours.muted : color },
    label: { color: inkOn(color) },
  });
  return {
    option: {
      tooltip: shareTip(context, sum(points), "share"),
      series: {
        ...first,
        data: points.map((point, index) => tile(point, colours.colour(grouped ? index : 0))),
        ...{ left: 0, right: 0, top: 4, bottom: 0 },
        animation: false,
        roam: false,
        nodeClick: false,
        breadcrumb: { show: false },
        itemStyle: { borderColor: colours.surface, gapWidth: 2 },
        label: {
          lineHeight: 16,
          formatter: ({ name, value }: Item) =>
            `${name}\n${numbers(first.format).label(measure(value))}`,
        },
        levels: [
          {},
          {
            upperLabel: { show: grouped, color: colours.ink, formatter: (item: Item) => item.name },
          },
        ],
      },
    },
  };
}

export function funnel(context: Context): Drawing {
  const { first, colours, width } = context;
  const data = slices(context, () => colours.colour(0));
  const room = Math.min(220, width * 0.4);
  return {
    height: Math.min(720, Math.max(280, data.length * 44)),
    option: {
      tooltip: shareTip(context, measure(data[0] ?? null), "of the first stage"),
      series: {
        ...first,
        data,
        // The stages keep the order that the query gave them.
        sort: "none",
        ...{ left: 4, right: room, top: 8, bottom: 8 },
        gap: 3,
        itemStyle: { borderWidth: 0 },
        labelLine: { lineStyle: { color: colours.muted, opacity: 0.5 } },
        label: {
          color: colours.ink,
          width: room - 24,
          overflow: "truncate",
          lineHeight: 15,
          formatter: ({ name, value }: Item) =>
            `${name}\n${numbers(first.format).label(measure(value))}`,
        },
      },
    },
  };
}

/** The first of 1, 2, 5, 10, 20... that is at least `value`. */
function roundUp(value: number) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

export function gauge({ first, colours, width }: Context): Drawing {
  const point = named(first.data?.[0] ?? null);
  const value = measure(point);
  const radius = Math.min(140, width / 2 - 12);
  const format = numbers(first.format);
  const text = format.full(value);
  return {
    height: radius + 64,
    option: {
      tooltip: {
        formatter: () => tip("", [{ name: words(point.name ?? first.name), value: text }]),
      },
      series: {
        ...first,
        data: [{ value, name: words(point.name) }],
        min: first.min ?? (value < 0 ? -roundUp(-value) : 0),
        max: first.max ?? (value > 100 ? roundUp(value) : value > 0 && value <= 1 ? 1 : 100),
        startAngle: 180,
        endAngle: 0,
        radius,
        center: ["50%", radius + 20],
        splitNumber: 1,
        progress: { show: true, width: 18 },
        axisLine: { lineStyle: { width: 18, color: [[1, colours.rule]] } },
        pointer: { show: false },
        axisTick: { show: false },
        splitLine: { show: false },
        axisLabel: { color: colours.muted, distance: 6, formatter: format.ticks([value], true) },
        title: {
          color: colours.muted,
          fontSize: 12,
          offsetCenter: [0, 20],
          width,
          overflow: "truncate",
        },
        detail: {
          color: colours.ink,
          fontSize: radius / 4.5,
          fontWeight: 600,
          offsetCenter: [0, -radius / 4],
          formatter: () => (first.format || text.length > 9 ? format.label(value) : text),
        },
      },
    },
  };
}
