import type { ChartData, NamedPoint, Query } from "../data";
import { button, element, swatch } from "../dom";
import { words } from "../format";
import { isPrinting, onThemeChange } from "../theme";
import { cartesian } from "./cartesian";
import { type Context, type Drawing, heightFor, type LegendEntry, named } from "./drawing";
import { calendar, heatmap } from "./heat";
import { type EChartsType, init } from "./library";
import { graph, sankey } from "./networks";
import { palette } from "./palette";
import { funnel, gauge, pie, treemap } from "./parts";
import { waterfall } from "./waterfall";

const KINDS: Record<string, (context: Context) => Drawing> = {
  heatmap,
  pie,
  treemap,
  funnel,
  gauge,
  sankey,
  graph,
};
const FADED = 0.2;
/** A page is drawn no wider for paper, since its labels shrink with it. */
const PAPER_WIDTH = 840;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

const key = (name: unknown) => String(name).toLowerCase();

function namesIn({ series, xAxis, yAxis }: ChartData) {
  const ofPoint = (point: NamedPoint): unknown[] => [
    point.name,
    ...(point.children ?? []).flatMap(ofPoint),
  ];
  return [
    ...series.flatMap(({ name, field, data = [] }) => [
      name,
      field,
      ...data.map(named).flatMap(ofPoint),
    ]),
    ...[xAxis, yAxis].flat().flatMap((axis) => axis?.data ?? []),
  ].map(key);
}

/** One drawn chart. Its layout depends on its width and the theme, so either change redraws it. */
export class Chart {
  private readonly legend = element("div", "legend");
  private readonly hidden = new Set<number>();
  private readonly observer: ResizeObserver;
  private instance?: EChartsType;
  private width = 0;
  private highlighted?: string;

  constructor(
    private readonly plot: HTMLElement,
    private readonly data: ChartData,
    query?: Query,
  ) {
    const kind = `${words(query?.chart_type)} chart`.trim();
    plot.setAttribute("role", "img");
    plot.setAttribute(
      "aria-label",
      `${query?.title ?? ""}: ${kind}. The Data button lists its values.`,
    );
    plot.before(this.legend);
    // Drawing sets the height, which must not happen while the observer is reporting.
    this.observer = new ResizeObserver(() =>
      requestAnimationFrame(() => plot.clientWidth !== this.width && this.draw()),
    );
    this.observer.observe(plot);
    onThemeChange(() => this.draw());
    this.draw();
  }

  /** Fades all but the series or category of this name. An unknown name fades nothing. */
  highlight(name?: string) {
    const known = name && namesIn(this.data).includes(key(name)) ? key(name) : undefined;
    if (known === this.highlighted) return;
    this.highlighted = known;
    this.draw();
  }

  dispose() {
    this.observer.disconnect();
    this.instance?.dispose();
  }

  private draw() {
    this.width = this.plot.clientWidth;
    if (!this.width || this.instance?.isDisposed()) return;
    try {
      this.render();
    } catch (error) {
      // One chart must not take the rest of the report with it.
      console.error(error);
      this.dispose();
      this.plot.replaceWith(
        element("p", "notice", "This chart could not be drawn. Its data is below."),
      );
    }
  }

  private render() {
    const { data, hidden, highlighted, plot } = this;
    const page = plot.closest("main")?.clientWidth ?? 0;
    const width = Math.round(this.width * (isPrinting() ? Math.min(1, PAPER_WIDTH / page) : 1));
    const [first] = data.series;
    if (!first || data.series.every((series) => !series.data?.length)) {
      this.dispose();
      return plot.replaceWith(element("p", "notice", "There are no values to draw."));
    }
    const colours = palette();
    const opacity = (...names: unknown[]) =>
      !highlighted || names.some((name) => key(name) === highlighted) ? 1 : FADED;
    const kind = data.calendar
      ? calendar
      : data.waterfall
        ? waterfall
        : (KINDS[first.type] ?? cartesian);
    const drawing = kind({ data, first, colours, width, hidden, opacity });
    const height = Math.round(drawing.height ?? heightFor(width));

    plot.style.height = `${height}px`;
    this.instance ??= init(plot, null, { renderer: "svg", locale: "EN", width, height });
    this.instance.resize({ width, height });
    const tooltip = {
      confine: true,
      transitionDuration: stillness.matches ? 0 : 0.2,
      backgroundColor: colours.surface,
      borderColor: colours.rule,
      ...(drawing.option.tooltip as object),
    };
    const textStyle = { fontFamily: colours.font };
    const shared = { animation: false, useUTC: true, color: colours.series, textStyle };
    this.instance.setOption({ ...shared, ...drawing.option, tooltip }, { notMerge: true });
    // Lets the print style sheet scale the picture to the paper.
    plot.querySelector("svg")?.setAttribute("viewBox", `0 0 ${width} ${height}`);
    const entries = (drawing.legend ?? []).map((entry) => this.legendItem(entry));
    if (drawing.legendTitle) entries.unshift(element("span", "entry title", drawing.legendTitle));
    this.legend.replaceChildren(...entries);
  }

  private legendItem({ name, colour, series, dash }: LegendEntry) {
    const mark = dash ? element("span", "stroke") : swatch(colour);
    if (dash) mark.style.borderTop = `2px ${dash} ${colour}`;
    const content = element("span", "entry", mark, element("span", "", name));
    content.title = name;
    if (series === undefined) return content;
    const toggle = button("", content, () => {
      if (!this.hidden.delete(series)) this.hidden.add(series);
      this.draw();
      this.legend.querySelectorAll("button")[series]?.focus();
    });
    toggle.setAttribute("aria-pressed", String(!this.hidden.has(series)));
    return toggle;
  }
}
