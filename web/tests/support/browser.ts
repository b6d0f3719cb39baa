// Chromium, and the gestures that a locator alone cannot make.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

/** The path in an environment variable, or else the first of these names on PATH. */
export function findProgram(variable: string, ...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return process.env[variable] ?? names.flatMap((name) => folders.map((it) => join(it, name))).find(existsSync);
}

export function findChromium(): string | undefined {
  return findProgram("CHROMIUM", "chromium", "chromium-browser", "google-chrome");
}

export function launch(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error("Chromium is not installed; put it on PATH, or name it in CHROMIUM");
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--font-render-hinting=none", "--disable-lcd-text"],
  });
}

/** Runs in the page, until every question on it has its answer, and that has been drawn. */
export async function untilQuiet(): Promise<void> {
  for (let quiet = 0; quiet < 2; ) {
    await new Promise(requestAnimationFrame);
    quiet = document.querySelector("[aria-busy=true], .loading") || !document.querySelector("main") ? 0 : quiet + 1;
  }
}

export function settle(page: Page): Promise<void> {
  return page.evaluate(untilQuiet);
}

/** A point in an element, by shares of its width and height. */
export async function pointIn(element: Locator, across: number, down = 0.5): Promise<[number, number]> {
  const box = await element.boundingBox();
  if (!box) throw new Error(`${element} is not on the screen`);
  return [Math.round(box.x + box.width * across), Math.round(box.y + box.height * down)];
}

export async function dragBetween(page: Page, from: [number, number], to: [number, number]): Promise<void> {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
  await settle(page);
}

export function track(page: Page, lane: string): Locator {
  return page.locator(`[data-lane="${lane}"] canvas`);
}

/** The middle of a row of the flame graph, where "All" is row 0. */
export async function flamePoint(page: Page, row: number, across: number): Promise<[number, number]> {
  const [x, top] = await pointIn(page.getByRole("img", { name: "Flame graph" }), across, 0);
  return [x, top + row * 20 + 10];
}
