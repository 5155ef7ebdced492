import { currentTheme } from "../theme";

// After Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
const LIGHT = {
  series: ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#4b4f8f", "#8a8f98"],
  ramp: ["#e6f0f7", "#7fb6d9", "#1f7ab4", "#0a3a63"],
  diverging: ["#b8500a", "#f2f0ec", "#0a64a4"],
};
const DARK = {
  series: ["#56b4e9", "#f0b03a", "#2fbf94", "#dd8fba", "#3d86d6", "#ee7b3c", "#e9df6a", "#a3a9b3"],
  ramp: ["#1f3040", "#235f8c", "#4aa3d9", "#c4e6fa"],
  diverging: ["#f09a4a", "#2a2f37", "#62b9ec"],
};

const channels = (colour: string) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** Once the colours run out they come round again, lighter and then darker. */
function shade(colour: string, lap: number) {
  if (lap % 3 === 0) return colour;
  const towards = lap % 3 === 1 ? 255 : 0;
  const mixed = channels(colour).map((channel) => Math.round(0.55 * channel + 0.45 * towards));
  return `#${mixed.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

export function palette() {
  const style = getComputedStyle(document.documentElement);
  const token = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const { series, ramp, diverging } = currentTheme() === "dark" ? DARK : LIGHT;
  return {
    series,
    ramp,
    diverging,
    colour: (index: number) =>
      shade(series[index % series.length] ?? "", Math.floor(index / series.length)),
    ink: token("ink"),
    muted: token("muted"),
    rule: token("rule"),
    surface: token("surface"),
    font: token("sans").replaceAll('"', "'"),
  };
}

export type Palette = ReturnType<typeof palette>;

/** Black or white, whichever reads better on a `#rrggbb` colour. */
export function inkOn(colour: string) {
  const [red = 0, green = 0, blue = 0] = channels(colour).map((channel) => (channel / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.19 ? "#10141a" : "#fff";
}
