// Light or dark: the system's choice, until the user makes one.

import { computed, effect, signal } from "@preact/signals";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const isSystemDark = signal(systemDark.matches);
const choice = signal(localStorage.getItem("theme"));
const colours = new Map<string, string>();

export const isDark = computed(() => (choice.value === null ? isSystemDark.value : choice.value === "dark"));

export function applyTheme(): void {
  systemDark.addEventListener("change", () => {
    isSystemDark.value = systemDark.matches;
  });
  effect(() => {
    document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
    colours.clear();
  });
}

export function switchTheme(): void {
  choice.value = isDark.value ? "light" : "dark";
  localStorage.setItem("theme", choice.value);
}

/** The value of one of the theme's CSS variables, for a canvas. */
export function colour(name: string): string {
  const value = colours.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  colours.set(name, value);
  return value;
}
