// The explanations, and following a file as it is recorded.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import type { Churn, Growth, Ledger } from "../src/api/report";
import { type App, folder, report, test } from "./support/app";
import { dragBetween, pointIn, track } from "./support/browser";
import { HEFT, run } from "./support/heft";

function explain<Answer>(words: string): Answer {
  return JSON.parse(run(folder, HEFT, "explain", ...words.split(" "), "--format", "json"));
}

function record(workload: string, ...words: string[]): string {
  run(folder, "g++", "-O2", "-g", "-o", workload, resolve(`../workloads/${workload}.cpp`));
  run(folder, HEFT, "record", "--only", "heap", "-o", `${workload}.heft`, `./${workload}`, ...words);
  return `${workload}.heft`;
}

function figures(app: App, selector: string): Promise<number[]> {
  return app.page.locator(selector).evaluateAll((all) => all.map((one) => Number((one as HTMLElement).dataset.exact)));
}

test("the ledger is that of heft explain, at the peak and at the end", async (app) => {
  await app.open("tab=rss");
  for (const at of ["peak", "end"]) {
    await app.choose("Moment", `At ${at}`);
    const { ledger, headline } = explain<Ledger>(`rss run.heft --at ${at}`);
    expect(ledger.length).toBeGreaterThan(3);
    expect(await figures(app, ".findings h3 [data-exact]")).toEqual(ledger.map(({ pss }) => pss));
    expect(await app.page.locator(".headline").textContent()).toBe(headline);
  }
  await app.open("tab=rss", ["small.heft"]);
  await app.page.getByText("unless --only is given").waitFor();
});

test("owners and resident bytes are the report's", async (app) => {
  await app.open("tab=owners&metric=faults");
  const shown = (await app.rows("Owners")).map((row) => [row.Local, row.Weight]);
  const expected = report("--metric faults --by owner").rows.map((row) => [row.self, row.total]);
  expect(shown.length).toBeGreaterThan(5);
  expect(shown).toEqual(expected.slice(0, shown.length));
  await app.open("tab=call-tree&metric=resident");
  expect(await app.total()).toBe(report("--metric resident --at peak").total);
});

test("the leak comes first, with the path to it", async (app) => {
  const file = record("slow_leak", "4");
  await app.open("tab=growth", [file]);
  const { growing } = explain<Growth>(`growth ${file}`);
  expect((await figures(app, ".finding > b")).slice(0, growing.length)).toEqual(
    growing.map((it) => it.bytes_per_second),
  );
  const path = app.page.getByRole("list", { name: "Call Path" });
  expect(await path.textContent()).toContain("Sessions::open");
  await app.after(app.page.locator(".finding", { hasText: "Cache::put" }).first().click());
  expect(await path.textContent()).toContain("handle_get");
});

test("churn shows what reserving would save", async (app) => {
  const file = record("short_lived");
  await app.open("tab=churn", [file]);
  const saved = explain<Churn>(`churn ${file}`).chains?.map((site) => site.avoidable_allocations);
  expect(await figures(app, '[aria-label="Growing buffers"] b')).toEqual(saved);
  expect(saved).toContain(400_000);
});

test("a box on the heap leaves an explanation open, which shows that it is out of date", async (app) => {
  await app.open("tab=churn");
  const lane = track(app.page, "heap");
  await dragBetween(app.page, await pointIn(lane, 0.2), await pointIn(lane, 0.7));
  const { text } = explain<Churn>(`churn run.heft ${app.selectedTime()}`);
  expect(await app.page.locator(".headline").allTextContents()).toEqual([text]);

  await app.page.route("**/api/churn", () => undefined);
  await app.page.keyboard.press("Escape");
  const busy = app.page.getByRole("tabpanel").locator("[aria-busy=true]");
  expect(await busy.evaluate((panel) => getComputedStyle(panel, "::after").animationName)).toBe("sweep");
});

test("the timeline follows a file that is still being recorded", async (app) => {
  const script = "read line; ./indexer 1; read line";
  const heft = spawn(HEFT, ["record", "-q", "--only", "heap", "-o", "live.heft", "sh", "-c", script], {
    cwd: folder,
    stdio: ["pipe", "ignore", "ignore"],
  });
  try {
    const patiently = { timeout: 60_000 };
    await expect
      .poll(() => statSync(join(folder, "live.heft"), { throwIfNoEntry: false })?.size ?? 0, patiently)
      .toBeGreaterThan(0);
    await app.open("", ["live.heft"]);
    const [live, peak] = [app.page.getByText("Live", { exact: true }), () => app.exact('[data-lane="heap"]')];
    await live.waitFor();
    const before = await peak();
    heft.stdin.write("\n");
    await expect.poll(peak, patiently).toBeGreaterThan(10 * before);
    heft.stdin.end("\n");
    await once(heft, "exit");
    await live.waitFor({ state: "detached" });
    await expect.poll(peak, patiently).toBe(report("--metric live --at peak", "live.heft").total);
  } finally {
    heft.kill();
  }
});

test("a recording with a heap opens on its sites, which are the report's", async (app) => {
  await app.open("");
  for (const [callers, choice] of [
    [0, "By line"],
    [2, "By 2 of their callers"],
  ] as const) {
    await app.choose("Callers", choice);
    const { rows } = report(`--at peak --callers ${callers} --top 50`);
    expect(rows.length).toBeGreaterThan(1);
    expect(await figures(app, ".finding [data-exact]")).toEqual(rows.map((row) => row.self));
  }
  const site = await app.page.locator(".finding .symbol").first().textContent();
  expect(await app.page.locator(".stack [aria-current=true] .symbol").first().textContent()).toBe(site);
});
