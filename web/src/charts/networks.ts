// Nodes and links: sankey and graph.
import { extent, toNumber, words } from "../format";
import { type Context, type Drawing, type Item, named, tip } from "./drawing";
import { numbers } from "./numbers";

/** The weight of all links at each node. */
function weights({ first }: Context) {
  const totals = new Map<string, number>();
  for (const { source, target, value } of first.links ?? []) {
    for (const end of [source, target]) {
      totals.set(end, (totals.get(end) ?? 0) + Math.abs(toNumber(value) || 1));
    }
  }
  return totals;
}

function tooltip({ first }: Context) {
  const formatter = ({ dataType, data, name, value }: Item) => {
    const rows = Number.isNaN(toNumber(value))
      ? []
      : [{ name: words(first.name), value: numbers(first.format).full(value) }];
    return tip(dataType === "edge" ? `${data.source} → ${data.target}` : name, rows);
  };
  return { formatter };
}

function label({ colours }: Context, width: number) {
  return {
    show: true,
    color: colours.ink,
    textBorderColor: colours.surface,
    textBorderWidth: 2,
    width,
    overflow: "truncate",
    formatter: ({ name }: Item) => name,
  };
}

export function sankey(context: Context): Drawing {
  const { first, colours, width, opacity } = context;
  const links = first.links ?? [];
  const sources = new Set(links.map(({ source }) => source));
  const nodes = (first.data ?? []).map(named);
  const ends = nodes.filter(({ name = "" }) => !sources.has(name)).length;
  const column = Math.max(ends, nodes.length - ends);
  return {
    height: Math.min(760, Math.max(300, column * 28)),
    option: {
      tooltip: tooltip(context),
      series: {
        ...first,
        data: nodes.map((node, index) => {
          const isEnd = !sources.has(node.name ?? "");
          const color = isEnd ? colours.muted : colours.colour(index);
          return {
            ...node,
            itemStyle: { color, opacity: opacity(node.name) },
            label: { position: isEnd ? "left" : "right" },
          };
        }),
        links: links.map((link) => ({
          ...link,
          lineStyle: { opacity: 0.3 * opacity(link.source, link.target) },
        })),
        ...{ left: 2, right: 2, top: 10, bottom: 10 },
        nodeWidth: 12,
        nodeGap: Math.min(12, 300 / column),
        draggable: false,
        label: label(context, width * 0.35),
        lineStyle: { color: "source" },
        emphasis: { focus: "adjacency" },
      },
    },
  };
}

export function graph(context: Context): Drawing {
  const { first, colours, width, opacity } = context;
  const totals = weights(context);
  const heaviest = extent([...totals.values()]).max;
  const links = first.links ?? [];
  const thickest = extent(links.map(({ value }) => Math.abs(toNumber(value)))).max;
  const room = Math.min(110, width * 0.2);
  const margin = totals.size > 14 ? 64 : 36;
  return {
    height: Math.min(totals.size > 14 ? 480 : 360, width),
    option: {
      tooltip: tooltip(context),
      series: {
        ...first,
        // A circle is the same on every opening and in print, which a force layout is not.
        layout: "circular",
        circular: { rotateLabel: totals.size > 14 },
        ...{ left: room, right: room, top: margin, bottom: margin },
        data: (first.data ?? []).map(named).map((node) => ({
          ...node,
          symbolSize: 7 + 20 * Math.sqrt((totals.get(node.name ?? "") ?? 0) / heaviest),
          itemStyle: { color: colours.colour(0), opacity: opacity(node.name) },
        })),
        links: links.map((link) => ({
          ...link,
          lineStyle: {
            width: 1 + 3 * (Math.abs(toNumber(link.value)) / thickest || 0),
            opacity: 0.4 * opacity(link.source, link.target),
          },
        })),
        edgeSymbol: ["none", "arrow"],
        edgeSymbolSize: 7,
        label: { ...label(context, room), position: "top" },
        lineStyle: { color: colours.muted, curveness: 0.2 },
        emphasis: { focus: "adjacency" },
      },
    },
  };
}
