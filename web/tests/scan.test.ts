// Leaks and holders.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect } from "vitest";
import { explain, folder, recorded, report, test } from "./support/app";
import { HEFT } from "./support/heft";

interface Found {
  leaks: { bytes: number }[];
  holders: { name: string; bytes: number }[];
}

test("a scanned recording opens on its leaks and holders, which lead to their trees", async (app) => {
  const file = recorded("workloads/holders.cpp", "", "--scan");
  await app.open("", [file]);
  const [{ leaks }, { holders }] = [explain<Found>(`leaks ${file}`), explain<Found>(`holders ${file}`)];
  expect(await app.figures('[aria-label="Leaks"] .finding > b')).toEqual(leaks.map(({ bytes }) => bytes));
  expect(leaks.map(({ bytes }) => bytes)).toEqual([5_000_000, 1_064_000]);
  expect(await app.texts('[aria-label="Holders"] .symbol')).toEqual(["g_history", "g_routes"]);

  await app.after(app.page.locator('[aria-label="Holders"]').getByText("Stacks").first().click());
  expect(await app.total()).toBe(holders[0]?.bytes);
  await app.click("Show all stacks");
  await app.choose("Stacks", "allocator");
  expect((await app.rows("Call tree")).map(({ name }) => name)).toContain("log_request");
  await app.click("Flame");
  await app.choose("Metric", "leaked");
  expect(await app.total()).toBe(report("--metric leaked", file).total);
});

test("a running recording is scanned at a click", async (app) => {
  const words = ["record", "-q", "-o", "asked.heft", "sh", "-c", "echo started; read line"];
  const heft = spawn(HEFT, words, { cwd: folder, stdio: ["pipe", "pipe", "ignore"] });
  try {
    await once(heft.stdout, "data");
    await expect.poll(() => report("--metric allocated", "asked.heft").total, { interval: 200 }).toBeGreaterThan(0);
    await app.open("", ["asked.heft"]);
    await app.button("Scan now").click();
    await app.page.getByText(/^Scanned process \d+ at/).waitFor();
    await app.page.getByRole("region", { name: "Holders" }).waitFor();
  } finally {
    heft.stdin.end();
  }
});
