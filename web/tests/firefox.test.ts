// The app in a stock Firefox. Playwright drives only its own build of that, so this uses Puppeteer.

import { launch } from "puppeteer-core";
import { expect, test } from "vitest";
import { folder, report, skip } from "./support/app";
import { findProgram, untilQuiet } from "./support/browser";
import { serve } from "./support/heft";

/** Puppeteer's profile turns updates and telemetry off. Without names, nothing but the server can be reached. */
const OFFLINE = { "network.dns.disabled": true, "network.connectivity-service.enabled": false };

test("Firefox shows every tab, and takes a drag, the keys and a menu", async (context) => {
  const executablePath = findProgram("FIREFOX", "firefox-esr", "firefox") ?? skip(context, "Firefox is not installed");
  const browser = await launch({ browser: "firefox", executablePath, extraPrefsFirefox: OFFLINE });
  const [server, problems] = [await serve(folder, ["run.heft"]), [] as unknown[]];
  try {
    const page = await browser.newPage();
    const after = (action: Promise<unknown>): Promise<void> => action.then(() => page.evaluate(untilQuiet));
    const exact = (selector: string): Promise<number> =>
      page.$eval(selector, (it) => Number(it.getAttribute("data-exact")));
    page.on("pageerror", (error) => problems.push(error));
    await page.setViewport({ width: 1440, height: 860 });
    await after(page.goto(server.url));
    expect(await exact(".finding > b")).toBe(report("--at peak --by site").rows[0]?.self);

    const tabs = await page.$$("[role=tab]");
    expect(tabs.length).toBeGreaterThan(10);
    for (const tab of tabs) {
      await after(tab.click());
      problems.push(...(await page.$$eval(".problem", (all) => all.map((it) => it.textContent))));
    }

    await after(page.click("[role=tab]::-p-text(Call Tree)"));
    const { x = 0, y = 0, width = 0 } = (await (await page.$('[data-lane="heap"] canvas'))?.boundingBox()) ?? {};
    await page.mouse.move(x + 0.2 * width, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + 0.7 * width, y + 20, { steps: 3 });
    await after(page.mouse.up());
    await after(page.keyboard.press("f"));
    await after(page.click("button::-p-text(Options)"));
    await after(page.click(":popover-open [role=switch]"));
    const fields = new URLSearchParams(await page.evaluate(() => location.hash.slice(1)));
    const [from, to] = fields.get("range")?.split("_") ?? [];
    expect(await exact(".footer [data-exact]")).toBe(
      report(`--metric live --at peak --from ${from}ns --to ${to}ns`).total,
    );
    expect([fields.get("flame"), fields.get("invert"), ...problems]).toEqual(["1", "1"]);
  } finally {
    server.process.kill();
    await browser.close();
  }
});
