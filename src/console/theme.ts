import { recall, remember } from "./storage.ts";

const THEMES = ["light", "dark"] as const;
type Theme = (typeof THEMES)[number];

export const storedTheme = (): Theme | undefined =>
  THEMES.find((theme) => theme === recall("localStorage", "theme"));

/** With no theme chosen, the page follows the system. */
export function applyTheme(theme: Theme | undefined): void {
  if (theme) document.documentElement.dataset.theme = theme;
  else delete document.documentElement.dataset.theme;
}

export function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark";
  const chosen = other === system ? undefined : other;
  remember("localStorage", "theme", chosen);
  applyTheme(chosen);
}
