// A waterfall. Its first series is the unseen base on which each bar of the second stands.
import { words } from "../format";
import { type Context, type Drawing, type Item, measure, named, tip } from "./drawing";
import { labelSeries } from "./labels";
import { numbers } from "./numbers";
import { periodNames } from "./periods";
import { plane, pointsOf } from "./plane";
import { targetLegend, targetSeries } from "./targets";

export function waterfall(context: Context): Drawing {
  const { data, first: base, colours } = context;
  const [, amounts = base] = data.series;
  const format = numbers(amounts.format);
  const names = periodNames(data.xAxis?.data ?? [], data.xAxis);
  const kinds = {
    Total: colours.colour(0),
    Increase: colours.colour(2),
    Decrease: colours.colour(5),
  };
  const bars = pointsOf(amounts).map((point, at) => {
    const value = measure(point);
    const { is_total: isTotal } = named(point);
    const kind: keyof typeof kinds = isTotal ? "Total" : value < 0 ? "Decrease" : "Increase";
    const level = measure(base.data?.[at] ?? 0) + value;
    return { value, kind, level, label: isTotal ? format.label(value) : format.change(value) };
  });
  const labelled = data.value_labels ?? true;
  const levels = bars.map(({ level }) => level);
  const ends = bars.map(({ label, level, value }) => {
    const [low, high] = [Math.min(level, level - value), Math.max(level, level - value)];
    return { text: label, value: low < 0 && high <= 0 ? low : high, right: high };
  });
  const labels = labelled ? bars.map(({ label }) => label) : [];
  const layout = plane(context, { reach: [levels], abreast: 1, labels });
  const barMaxWidth = layout.down ? 20 : 72;

  const formatter = ([item]: Item[]) => {
    const { value, kind = "Total", level } = bars[item?.dataIndex ?? 0] ?? {};
    return tip(names[item?.dataIndex ?? 0] ?? "", [
      { name: words(amounts.name), value: format.full(value), colour: kinds[kind] },
      ...(kind === "Total" ? [] : [{ name: "Running total", value: format.full(level) }]),
    ]);
  };
  const shown = Object.entries(kinds).filter(([name]) => bars.some(({ kind }) => kind === name));
  return {
    height: layout.height,
    legend: [...shown.map(([name, colour]) => ({ name, colour })), ...targetLegend(context)],
    option: {
      ...layout.option,
      tooltip: { trigger: "axis", axisPointer: { type: "shadow" }, formatter },
      series: [
        { ...base, markLine: undefined, barMaxWidth },
        {
          ...amounts,
          barMaxWidth,
          barMinHeight: 1,
          z: 3,
          data: bars.map(({ value, kind }, at) => ({
            value,
            itemStyle: { color: kinds[kind], opacity: context.opacity(data.xAxis?.data?.[at]) },
          })),
        },
        // The bars hide its risers, which leaves a connector from each bar to the next.
        {
          type: "line",
          step: "end",
          data: levels,
          z: 1,
          silent: true,
          symbol: "none",
          lineStyle: { color: colours.muted, width: 1 },
        },
        ...(labelled ? [labelSeries(context, layout, ends)] : []),
        ...targetSeries(context, layout.down),
      ],
    },
  };
}
