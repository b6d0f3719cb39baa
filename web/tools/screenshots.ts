// Takes a picture of every view in both themes: `npm run screenshots -- FOLDER`.

import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Page } from "playwright-core";
import { dragBetween, flamePoint, launch, pointIn, settle, track } from "../tests/support/browser";
import { folderWithIndexer, HEFT, run, serve } from "../tests/support/heft";

const [output = ".", only = ""] = process.argv.slice(2);

const VIEWS: Record<string, [fragment: string, prepare?: (page: Page) => Promise<unknown>]> = {
  summary: ["recording=2", (page) => page.locator('[aria-label="Growth"] .finding').first().click()],
  "over-time": ["tab=over-time", (page) => page.locator(".legend button", { hasText: "cache_result" }).click()],
  sites: ["tab=sites&metric=allocated"],
  trace: [
    "tab=call-tree&flame=1&hiddenLevels=process&hiddenLevels=thread",
    async (page) => page.mouse.move(...(await pointIn(track(page, "faults"), 0.3))),
  ],
  statistics: [
    "tab=statistics&openLanes=faults",
    async (page) =>
      dragBetween(page, await pointIn(track(page, "faults"), 0.2), await pointIn(track(page, "faults"), 0.7)),
  ],
  tree: ["tab=call-tree&metric=live&cutSymbols=tokenize", (page) => page.getByRole("row").nth(5).click()],
  search: ["tab=call-tree&keyword=post&invert=1", (page) => page.getByRole("button", { name: "Options" }).click()],
  functions: [
    "tab=functions&metric=allocated",
    async (page) => page.mouse.move(...(await pointIn(track(page, "rss"), 0.6))),
  ],
  events: [
    "tab=events&eventsOrder=-duration&kinds=zero-fill",
    async (page) => {
      await page.getByRole("row").nth(3).dblclick();
      await page.mouse.move(...(await pointIn(track(page, "faults"), 0.5)));
    },
  ],
  addresses: ["tab=addresses"],
  owners: ["tab=owners"],
  rss: ["tab=rss"],
  leaks: ["tab=growth&recording=2"],
  churn: ["tab=churn"],
  compare: ["page=compare&base=1&recording=0&hideSystem=1"],
  growth: [
    "page=compare&flame=1&base=0&recording=0&beforeAt=100ms&afterAt=end&hiddenLevels=process&hiddenLevels=thread",
    async (page) => page.mouse.move(...(await flamePoint(page, 4, 0.2))),
  ],
  record: [
    "page=record",
    async (page) => {
      await page.getByRole("button", { name: "Launch a command" }).click();
      await page.getByLabel("Command", { exact: true }).fill("./indexer 6");
      await page.getByRole("button", { name: "Sampled" }).click();
    },
  ],
  shortcuts: ["tab=call-tree&keyword=nowhere", (page) => page.keyboard.press("?")],
};

const folder = folderWithIndexer();
run(folder, HEFT, "record", "-o", "indexer.heft", "--", "./indexer", "6");
run(folder, HEFT, "record", "-o", "smaller.heft", "--sample=64K", "--", "./indexer", "3");
run(folder, "g++", "-O2", "-g", "-o", "slow_leak", resolve("../workloads/slow_leak.cpp"));
run(folder, HEFT, "record", "-o", "slow_leak.heft", "--", "./slow_leak", "5");
const [server, browser] = [await serve(folder, ["indexer.heft", "smaller.heft", "slow_leak.heft"]), await launch()];
try {
  for (const colorScheme of ["light", "dark"] as const) {
    for (const [name, [fragment, prepare]] of Object.entries(VIEWS).filter(([name]) => name.match(only))) {
      const page = await browser.newPage({
        colorScheme,
        viewport: { width: 1440, height: 860 },
        deviceScaleFactor: 2,
      });
      page.on("pageerror", (error) => console.error(name, error));
      await page.goto(`${server.url}#${fragment}`);
      await settle(page);
      await prepare?.(page);
      // A tooltip's answer does not count as busy.
      await page.waitForTimeout(200);
      await settle(page);
      await page.screenshot({ path: join(output, `${name}-${colorScheme}.png`) });
      await page.close();
    }
  }
} finally {
  await browser.close();
  server.process.kill();
  rmSync(folder, { recursive: true });
}
