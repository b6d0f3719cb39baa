// Opens a recording in Chromium and visits every tab, for `cargo xtask bench size`.
// Prints the seconds to the first picture and for the slowest tab, and the server's peak RSS in MiB.

import { readFileSync } from "node:fs";
import { launch, settle } from "../tests/support/browser";
import { serve } from "../tests/support/heft";

const [folder = ".", file = ""] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });

async function secondsFor(action: string, act: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await act();
  await settle(page);
  const problems = await page.getByRole("alert").allTextContents();
  if (problems.length > 0) throw new Error(`${action} failed: ${problems.join("; ")}`);
  return (performance.now() - start) / 1000;
}

const start = performance.now();
const server = await serve(folder, [file]);
try {
  const starting = (performance.now() - start) / 1000;
  const first = starting + (await secondsFor("opening", () => page.goto(server.url)));
  const times: number[] = [];
  for (const name of await page.getByRole("tab").allTextContents()) {
    times.push(await secondsFor(name, () => page.getByRole("tab", { name, exact: true }).click()));
  }
  if (times.length === 0) throw new Error("the page has no tabs");
  const peak = readFileSync(`/proc/${server.process.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1];
  console.log(first, Math.max(...times), Number(peak) / 1024);
} finally {
  server.process.kill();
  await browser.close();
}
