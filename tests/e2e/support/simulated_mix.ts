import { range } from "./data.ts";

/** Uniform and normal draws from a seed. */
export function draws(seed: number) {
  let state = ((seed * 2654435761) % 2147483646) + 1;
  const uniform = (least = 0, most = 1) =>
    least + ((most - least) * (state = (state * 48271) % 2147483647)) / 2147483647;
  return {
    uniform,
    normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()),
  };
}

export const FIRST_WEEK = Date.parse("2022-01-03");

/**
 * Weekly sales with a trend, a season, a price and noise that runs on, and each medium's true
 * contribution. Odd seeds have Hill curves. Spend comes in flights, with dark weeks between.
 * With `isPlain`, each unit of spend returns the same, and all of it in its own week.
 */
export function simulateMix(seed: number, mediaCount = 3, weeks = 156, isPlain = false) {
  const { uniform, normal } = draws(seed);
  const media = Array.from({ length: mediaCount }, (_, at) => {
    const [decay, exponent, slope, half, size, level] = [
      uniform(0.1, 0.7),
      uniform(0.4, 0.9),
      uniform(1, 2.5),
      uniform(0.6, 1.5),
      uniform(80, 200),
      uniform(500, 3000),
    ];
    let [isOn, stock] = [true, 0];
    const spend = Array.from({ length: weeks }, () => {
      isOn = uniform() < (isOn ? 0.85 : 0.4);
      return isOn ? Math.round(level * Math.exp(0.4 * normal())) : 0;
    });
    const effect = spend.map((each) => {
      if (isPlain) return (size * each) / level;
      const usual = ((stock = each + decay * stock) * (1 - decay)) / level;
      return seed % 2 ? (2 * size) / (1 + (usual / half) ** -slope) : size * usual ** exponent;
    });
    return {
      name: `m${String(at)}`,
      spend,
      effect,
      truth: effect.reduce((sum, each) => sum + each),
    };
  });
  let noise = 0;
  const lines = Array.from({ length: weeks }, (_, week) => {
    const price = 10 + normal();
    noise = 0.3 * noise + 30 * normal();
    const sales =
      1200 +
      1.5 * week +
      120 * Math.sin((2 * Math.PI * week) / 52 + seed) -
      20 * price +
      noise +
      media.reduce((sum, { effect }) => sum + effect[week], 0);
    return [
      new Date(FIRST_WEEK + week * 7 * 86400000).toISOString().slice(0, 10),
      Math.round(sales),
      price.toFixed(2),
      ...media.map(({ spend }) => spend[week]),
    ].join();
  });
  return {
    media,
    names: media.map(({ name }) => name),
    lines,
    csv: [["week", "sales", "price", ...media.map(({ name }) => name)].join(), ...lines, ""].join(
      "\n",
    ),
  };
}

/** The files of touches and conversions behind the sales of two weeks of a mix. */
export function simulateJourneys(mix: ReturnType<typeof simulateMix>) {
  const { uniform } = draws(5);
  const [touches, conversions] = [["user_id,touched_at,channel"], ["user_id,converted_at"]];
  const instant = (day: number) => new Date(FIRST_WEEK + day * 86400000).toISOString();
  for (const week of [100, 101]) {
    for (const n of range(Number(mix.lines[week].split(",")[1]))) {
      const [user, day] = [week * 10000 + n, week * 7 + uniform(0, 7)];
      conversions.push(`${user},${instant(day)}`);
      if (n % 4 > 0)
        for (const who of [user, -user])
          touches.push(
            `${who},${instant(day - 1)},${["mail", "search", "search", "video"][Math.floor(uniform(0, 4))]}`,
          );
    }
  }
  return { "touches.csv": touches.join("\n"), "conversions.csv": conversions.join("\n") };
}
