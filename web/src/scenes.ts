// A story's scenes: the stage stays in view while its steps scroll past.
import type { Chart } from "./charts/chart";
import { all } from "./dom";
import { isPrinting, onThemeChange } from "./theme";

const sideBySide = matchMedia("screen and (min-width: 900px)");

function direct(scene: HTMLElement, charts: Map<HTMLElement, Chart>) {
  const figures = all(scene, ".stage > figure");
  const steps = all(scene, ".step");
  let current = steps[0];

  function show() {
    const live = sideBySide.matches && !isPrinting();
    scene.classList.toggle("live", live);
    // A step that names no chart keeps the one before it, whichever way the reader came.
    const soFar = steps.slice(0, current ? steps.indexOf(current) + 1 : 0);
    const id = soFar.reverse().find((step) => step.dataset.chart)?.dataset.chart;
    const shown = figures.find((figure) => figure.dataset.chart === id) ?? figures[0];
    for (const step of steps) step.classList.toggle("current", step === current);
    for (const figure of figures) {
      figure.classList.toggle("current", figure === shown);
      charts.get(figure)?.highlight(live && figure === shown ? current?.dataset.state : undefined);
    }
  }

  function enter(step: HTMLElement) {
    current = step;
    show();
  }

  for (const step of steps) {
    const watch = (entries: IntersectionObserverEntry[]) =>
      entries.at(-1)?.isIntersecting && enter(step);
    new IntersectionObserver(watch, { rootMargin: "-50% 0px -49% 0px" }).observe(step);
    step.addEventListener("focusin", () => enter(step));
  }
  sideBySide.addEventListener("change", show);
  onThemeChange(show);
  show();
}

export function startScenes(root: HTMLElement, charts: Map<HTMLElement, Chart>) {
  for (const scene of all(root, ".scene")) if (scene.querySelector(".step")) direct(scene, charts);
}
