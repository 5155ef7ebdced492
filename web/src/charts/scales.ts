// Axes that start at zero. Two of them share their grid lines, and so the height of zero.

export interface Reach {
  min: number;
  max: number;
  /** Whether all its values are whole numbers, so that a tick between two would mean nothing. */
  isWhole: boolean;
  /** Whether the axis should end exactly at `max`, as one of shares does at 100%. */
  isFull?: boolean;
}

export interface Scale {
  min: number;
  max: number;
  interval: number;
}

const MOST_STEPS = 6;
const tidy = (value: number) => Number(value.toPrecision(12));

function roundStep(least: number, isWhole: boolean) {
  if (!(least > 0) || (isWhole && least < 1)) return 1;
  const power = 10 ** Math.floor(Math.log10(least));
  const steps = [1, 2, 2.5, 5, 10].map((step) => tidy(step * power));
  return steps.find((step) => step >= tidy(least) && (!isWhole || step % 1 === 0)) ?? 10 * power;
}

/** The scales that leave the least room unused. Each reach must hold zero. */
export function zeroScales(reaches: Reach[]): Scale[] {
  const sinks = reaches.some(({ min }) => min < 0);
  const rises = !sinks || reaches.some(({ max }) => max > 0);
  let best = { use: -1, scales: [] as Scale[] };
  for (let steps = 3; steps <= MOST_STEPS; steps++) {
    for (let below = sinks ? 1 : 0; below <= (sinks ? steps : 0); below++) {
      const above = steps - below;
      if (rises !== above > 0) continue;
      let use = 1;
      const scales = reaches.map(({ min, max, isWhole, isFull }) => {
        const interval = roundStep(Math.max(above && max / above, below && -min / below), isWhole);
        const overshoots = isFull && tidy(above * interval) !== tidy(max);
        use *= ((max - min || 1) / (steps * interval)) * (overshoots ? 0.01 : 1);
        return { min: tidy(-below * interval), max: tidy(above * interval), interval };
      });
      if (use > best.use * 1.001) best = { use, scales };
    }
  }
  return best.scales;
}
