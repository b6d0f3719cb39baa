// Where an answer's caveats are shown.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect } from "vitest";
import { type App, folder, test } from "./support/app";
import { HEFT, run } from "./support/heft";

/** It fails unless the caveat is on the page exactly once. */
async function placeOf(app: App, id: string, answer: Locator): Promise<"above" | "below"> {
  const [caveat, box] = [await app.page.locator(`[data-caveat="${id}"]`).boundingBox(), await answer.boundingBox()];
  if (!caveat || !box) throw new Error(`${id} or its answer is not visible`);
  return caveat.y < box.y ? "above" : "below";
}

test("a heap that was not seen is said once, above every figure", async (app) => {
  writeFileSync(join(folder, "alone.c"), "int main(void) { return 0; }\n");
  run(folder, "cc", "-static", "-o", "alone", "alone.c");
  run(folder, HEFT, "record", "--only", "heap", "-o", "unseen.heft", "sh", "-c", "./alone; true");
  await app.open("tab=call-tree", ["unseen.heft"]);
  expect(await placeOf(app, "program-not-seen", app.page.locator('[data-lane="heap"]'))).toBe("above");
  expect(await app.page.getByText("Exact heap").count()).toBe(0);
  await app.open("page=compare", ["unseen.heft"]);
  expect(await placeOf(app, "program-not-seen", app.page.getByRole("row").first())).toBe("above");
});

test("what voids an explanation is above it, and what qualifies it is below", async (app) => {
  await app.open("tab=rss", ["small.heft"]);
  expect(await placeOf(app, "no-snapshots", app.page.locator(".findings"))).toBe("above");
  await app.tab("Churn");
  expect(await placeOf(app, "chains-unseen", app.page.locator(".findings h3").last())).toBe("below");
});

test("the views of faults end with their caveats", async (app) => {
  run(folder, HEFT, "record", "--only", "faults", "--fault-source", "perf", "-o", "perf.heft", "./indexer", "1");
  for (const tab of ["statistics", "call-tree", "functions", "events", "addresses"]) {
    await app.open(`tab=${tab}`, ["perf.heft"]);
    expect(await placeOf(app, "perf-faults", app.page.getByRole("tabpanel").locator(".panel").first())).toBe("below");
  }
});
