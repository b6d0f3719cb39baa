// Times the app in Chromium, for `cargo xtask bench web`. Prints each action, its target and its times, as JSON.

import type { Page } from "playwright-core";
import { dragBetween, launch, pointIn, settle, track } from "../tests/support/browser";
import { serve } from "../tests/support/heft";

const [folder = ".", file = "", rounds = "5"] = process.argv.slice(2);
const results = new Map<string, [target: number, times: number[]]>();

function note(action: string, target: number, milliseconds: number): void {
  results.set(action, [target, [...(results.get(action)?.[1] ?? []), milliseconds]]);
}

/** From an input event until the frame that shows every answer to it has been drawn. */
async function time(page: Page, action: string, event: string, act: () => Promise<unknown>): Promise<void> {
  const watch = await page.evaluateHandle((type) => {
    const begun = new Promise<Event>((resolve) => addEventListener(type, resolve, { once: true, capture: true }));
    const elapsed = begun.then(async ({ timeStamp }) => {
      do await new Promise(requestAnimationFrame);
      while (document.querySelector("[aria-busy=true]"));
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now() - timeStamp;
    });
    return { elapsed };
  }, event);
  await act();
  note(action, 100, await watch.evaluate(({ elapsed }) => elapsed));
  await settle(page);
}

async function explore(page: Page, round: number): Promise<void> {
  const lane = track(page, "faults");
  const press = (action: string, key: string) => time(page, action, "keydown", () => page.keyboard.press(key));
  const click = async (action: string, name: string): Promise<void> => {
    const point = await pointIn(page.getByRole("button", { name, exact: true }), 0.5);
    await time(page, action, "click", () => page.mouse.click(...point));
  };
  await page.mouse.move(...(await pointIn(lane, 0.3 + round / 20)));
  for (let step = 0; step < 24; step++) await press("Zoom, from the whole down to single faults", "w");
  await page.keyboard.press("0");
  await settle(page);

  for (const [index, tab] of ["statistics", "call tree", "top functions", "events", "addresses"].entries()) {
    await page.getByRole("tab", { name: tab }).click();
    await settle(page);
    const [from, to] = [await pointIn(lane, 0.02 + index / 100), await pointIn(lane, 0.97)];
    await time(page, `Select 95% of the time: ${tab}`, "pointerup", () => dragBetween(page, from, to));
    await page.keyboard.press("Escape");
    await settle(page);
    await click(`Filter by event type: ${tab}`, "Zero Fill Page");
    if (tab === "call tree") await press("Invert the call tree", "i");
    if (tab === "events") {
      await click("Sort the events by duration", "Duration");
      const jump = () => page.locator(".table").evaluate((table) => table.scrollTo(0, table.scrollHeight / 2));
      await time(page, "Jump to the middle of those", "scroll", jump);
    }
    await page.getByRole("button", { name: "All types" }).click();
  }
}

const browser = await launch();
try {
  for (let round = 0; round < Number(rounds); round++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
    const start = performance.now();
    const server = await serve(folder, [file]);
    try {
      await page.goto(`${server.url}#tab=statistics`);
      await track(page, "faults").waitFor({ state: "attached" });
      await settle(page);
      note("First picture, from starting `heft ui`", 1000, performance.now() - start);
      await explore(page, round);
    } finally {
      server.process.kill();
      await page.close();
    }
  }
} finally {
  await browser.close();
}
console.log(JSON.stringify([...results].map(([action, [target, times]]) => [action, target, times])));
