import { button } from "./dom";

export type Theme = "light" | "dark";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const listeners: (() => void)[] = [];
let chosen: Theme | undefined;
let printing = false;

export function currentTheme(): Theme {
  return printing ? "light" : (chosen ?? (prefersDark.matches ? "dark" : "light"));
}

function apply() {
  document.documentElement.dataset.theme = currentTheme();
  for (const listener of listeners) listener();
}

export function chooseTheme(theme: Theme) {
  chosen = theme;
  apply();
}

export function onThemeChange(listener: () => void) {
  listeners.push(listener);
}

/** Follows the system until a theme is chosen. Paper is always light. */
export function startTheme() {
  prefersDark.addEventListener("change", apply);
  for (const type of ["beforeprint", "afterprint"]) {
    addEventListener(type, () => {
      printing = type === "beforeprint";
      apply();
    });
  }
  apply();
}

export const isPrinting = () => printing;

export function themeToggle() {
  const other = () => (currentTheme() === "dark" ? "light" : "dark");
  const toggle = button("control theme", "", () => chooseTheme(other()));
  const label = () => (toggle.textContent = other() === "dark" ? "Dark theme" : "Light theme");
  onThemeChange(label);
  label();
  return toggle;
}
