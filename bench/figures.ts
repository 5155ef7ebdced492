export interface Figure {
  measure: string;
  assay: string;
  yardstick: string;
  /** The contestants that the figure does not rest on. */
  others?: string;
  value: number;
  /** The most that `value` may be. */
  target?: number;
}

export function median(samples: number[]): number {
  const sorted = [...samples].sort((a, b) => a - b);
  return sorted[Math.floor(sorted.length / 2)] ?? NaN;
}

export function medianTime(name: string, milliseconds: number[]): string {
  return `${name} ${median(milliseconds).toFixed(2)} ms`;
}

export function timeRatio(
  measure: string,
  ours: number[],
  theirs: number[],
  name: string,
  target?: number,
): Figure {
  return {
    measure,
    assay: `${median(ours).toFixed(2)} ms`,
    yardstick: medianTime(name, theirs),
    value: median(ours) / median(theirs),
    target,
  };
}

export function absolute(measure: string, value: number, unit: string, target?: number): Figure {
  const assay = `${value.toFixed(1)} ${unit}`;
  return { measure: `${measure}, ${unit}`, assay, yardstick: "", value, target };
}

export function isMissed({ value, target }: Figure): boolean {
  return target !== undefined && !(value <= target);
}

export function asMarkdown(figures: Figure[]): string {
  const rows = figures.map((figure) => {
    const verdict =
      figure.target === undefined
        ? ""
        : `${String(figure.target)}: ${isMissed(figure) ? "MISSED" : "met"}`;
    return `| ${figure.measure} | ${figure.assay} | ${figure.yardstick} | ${figure.others ?? ""} | ${figure.value.toFixed(2)} | ${verdict} |`;
  });
  return [
    "| Measure | assay | Yardstick | Others | Figure | At most |",
    "|---|---|---|---|---|---|",
    ...rows,
  ].join("\n");
}
