// Times, named and ticked by the grain of the data. The server sends each time's wall clock as if
// it were UTC, so nothing here may read the browser's own zone.
import type { Axis, Scalar } from "../data";
import { DAY } from "./drawing";

export type Grain = "year" | "quarter" | "month" | "week" | "day" | "hour" | "minute" | "second";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const MONTH_STRIDES = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000];
const STRIDES: [Grain, number, number[]][] = [
  ["second", SECOND, [1, 5, 15, 30]],
  ["minute", MINUTE, [1, 5, 15, 30]],
  ["hour", HOUR, [1, 2, 3, 6, 12]],
  ["day", DAY, [1, 2]],
  ["week", 7 * DAY, [1, 2]],
];

const monthOf = (time: number) =>
  new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
const monthStart = (month: number) => new Date(0).setUTCFullYear(0, month, 1);
const startsMonth = (time: number) => time === monthStart(monthOf(time));
const endsMonth = (time: number) => startsMonth(time + DAY);
const divisor = (a: number, b: number): number => (b ? divisor(b, a % b) : Math.abs(a));
/** The longest step that meets every one of `places`. Zero for a single place. */
const stepOf = (places: number[]) =>
  places.reduce((step, place) => divisor(step, place - (places[0] ?? 0)), 0);

/** A period is dated by its first day or, as in accounts, by its last. */
function monthlyGrain(times: number[], { field, name }: Axis): Grain | undefined {
  const ends = times.every(endsMonth);
  if (!ends && !times.every(startsMonth)) return undefined;
  // The values alone cannot tell January from the first quarter, so the column's name may.
  const named = /(year|quarter|month)$/.exec((field ?? name ?? "").toLowerCase())?.[0];
  const months = times.map((time) => monthOf(time) + (ends ? 1 : 0));
  const step = stepOf(months);
  if (!named && step === 0) return undefined;
  const aligned = (length: number) => months.every((month) => month % length === 0);
  if (aligned(12) && (named ?? "year") === "year") return "year";
  return aligned(3) && (named ? named === "quarter" : step === 3) ? "quarter" : "month";
}

export function grainOf(times: number[], axis: Axis): Grain {
  const whole = (length: number) => times.every((time) => time % length === 0);
  if (!whole(DAY)) return whole(HOUR) ? "hour" : whole(MINUTE) ? "minute" : "second";
  const step = stepOf(times);
  return monthlyGrain(times, axis) ?? (step > 0 && step % (7 * DAY) === 0 ? "week" : "day");
}

/** A time's own name, and that of the period around it, as "Q1" and "2024" are. */
function parts(time: number, grain: Grain): [string, string] {
  const date = new Date(time);
  const year = String(date.getUTCFullYear());
  const month = MONTHS[date.getUTCMonth()] ?? "";
  const day = `${date.getUTCDate()} ${month}`;
  if (grain === "year") return [year, ""];
  if (grain === "quarter") return [`Q${Math.floor(date.getUTCMonth() / 3) + 1}`, year];
  if (grain === "month") return [month, year];
  if (grain === "week" || grain === "day") return [day, year];
  const clock = date.toISOString().slice(-13, grain === "second" ? -1 : -8);
  return [clock.replace(".000", ""), `${day} ${year}`];
}

export function periodName(time: number, grain: Grain) {
  const [own, around] = parts(time, grain);
  return /:/.test(own) ? `${around}, ${own}` : `${own} ${around}`.trim();
}

/** Labels as they are, unless all are dates. Those are named by their grain. */
export function periodNames(labels: Scalar[], axis: Axis = {}) {
  const texts = labels.map(String);
  const times = texts.map((text) =>
    /^\d{4}-\d\d-\d\d(T00:00:00[-+]\d\d:\d\d)?$/.test(text) ? Date.parse(text.slice(0, 10)) : NaN,
  );
  if (times.some(Number.isNaN)) return texts;
  const grain = grainOf(times, axis);
  return times.map((time) => periodName(time, grain));
}

interface Span {
  times: number[];
  first: number;
  last: number;
  /** The pixels that the axis has. */
  room: number;
}

function multiples(from: number, to: number, stride: number, phase: number) {
  const start = phase + Math.ceil((from - phase) / stride) * stride;
  const length = Math.max(0, Math.floor((to - start) / stride) + 1);
  return Array.from({ length }, (_, at) => start + at * stride);
}

/** Ticks at months. For monthly data they fall on its own dates, and otherwise on first days. */
function monthTicks({ times, first, last, room }: Span, isMonthly: boolean) {
  const step = (isMonthly && stepOf(times.map(monthOf))) || 1;
  const [from, to] = [monthOf(first), monthOf(last)];
  const fits = (stride: number) => stride % step === 0 && ((to - from) / stride + 1) * 36 <= room;
  const stride = [step, ...MONTH_STRIDES].find(fits) ?? Math.max(step, to - from);
  const ends = isMonthly && endsMonth(first);
  return multiples(from, to, stride, from % step)
    .map((month) => (ends ? monthStart(month + 1) - DAY : monthStart(month)))
    .filter((time) => time >= first);
}

/** The closest ticks that have room for their labels, and are no finer than the data. */
function tickTimes(span: Span, grain: Grain): [number[], Grain] {
  const { first, last, room } = span;
  const finest = STRIDES.findIndex(([name]) => name === grain);
  if (finest < 0) return [monthTicks(span, true), grain];
  if (first === last) return [[first], grain];
  for (const [name, length, counts] of STRIDES.slice(finest)) {
    const width = length < DAY ? 72 : 50;
    const count = counts.find((each) => ((last - first) / (each * length) + 1) * width <= room);
    if (!count) continue;
    const phase = length < DAY ? 0 : Math.ceil(first / DAY) * DAY;
    const ticks = multiples(first, last, count * length, phase);
    return [ticks.length > 1 ? ticks : [first, last], ticks.length > 1 ? name : grain];
  }
  const ticks = monthTicks(span, false);
  return ticks.length > 1 ? [ticks, "month"] : [[first, last], grain];
}

/** The label of each tick. A second line gives the year or the day, wherever that changes. */
export function timeTicks(span: Span, grain: Grain) {
  const [ticks, shown] = tickTimes(span, grain);
  const names = ticks.map((time) => parts(time, shown));
  const label = ([own, around]: [string, string], at: number) =>
    around && around !== names[at - 1]?.[1] ? `${own}\n${around}` : own;
  return new Map(names.map((name, at) => [ticks[at] ?? 0, label(name, at)]));
}
