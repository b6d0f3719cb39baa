// The explanations, and following a file as it is recorded.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Churn, Growth, Ledger } from "../src/api/report";
import { bytes } from "../src/format";
import { explain, faults, folder, recorded, report, type Statistics, test } from "./support/app";
import { dragBetween, pointIn, track } from "./support/browser";
import { HEFT } from "./support/heft";

const CASES = "web/tests/cases.c";

test("the ledger is that of heft explain, at the peak and at the end", async (app) => {
  await app.open("tab=rss");
  for (const at of ["peak", "end"]) {
    await app.choose("Moment", `At ${at}`);
    const { ledger, headline } = explain<Ledger>(`rss run.heft --at ${at}`);
    expect(ledger.length).toBeGreaterThan(3);
    expect(await app.figures(".findings h3 [data-exact]")).toEqual(ledger.map(({ pss }) => pss));
    expect(await app.page.locator(".headline").textContent()).toBe(headline);
  }
  await app.open("tab=rss", ["small.heft"]);
  await app.page.getByText("if both page faults and the heap are switched on").waitFor();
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
  const file = recorded("workloads/slow_leak.cpp", "4");
  await app.open("tab=growth", [file]);
  const { growing } = explain<Growth>(`growth ${file}`);
  expect((await app.figures(".finding > b")).slice(0, growing.length)).toEqual(
    growing.map((it) => it.bytes_per_second),
  );
  const path = app.page.getByRole("list", { name: "Call Path" });
  expect(await path.textContent()).toContain("Sessions::open");
  await app.after(app.page.locator(".finding", { hasText: "Cache::put" }).first().click());
  expect(await path.textContent()).toContain("handle_get");
});

test("churn shows what reserving would save", async (app) => {
  const file = recorded("workloads/short_lived.cpp", "", "--only heap");
  await app.open("tab=churn", [file]);
  const saved = explain<Churn>(`churn ${file}`).chains?.map((site) => site.avoidable_allocations);
  expect(await app.figures('[aria-label="Growing buffers"] b')).toEqual(saved);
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

test("the sites are the report's", async (app) => {
  await app.open("tab=sites");
  for (const [callers, choice] of [
    [0, "By line"],
    [2, "By 2 of their callers"],
  ] as const) {
    await app.choose("Callers", choice);
    const { rows } = report(`--at peak --callers ${callers} --top 50`);
    expect(rows.length).toBeGreaterThan(1);
    expect(await app.figures(".finding [data-exact]")).toEqual(rows.map((row) => row.self));
  }
  const site = await app.page.locator(".finding .symbol").first().textContent();
  expect(await app.page.locator(".stack [aria-current=true] .symbol").first().textContent()).toBe(site);
});

test("the ledger of a range has that range's peak and its sites", async (app) => {
  const leak = recorded("workloads/slow_leak.cpp", "4");
  const [whole, part] = [explain<Ledger>(`rss ${leak}`), explain<Ledger>(`rss ${leak} --from 1s --to 2s`)];
  await app.open("tab=rss&range=1000000000_2000000000", [leak]);
  expect(await app.texts(".headline")).toEqual([part.headline]);
  expect(part.rss).toBeLessThan(0.8 * whole.rss);
  expect(await app.page.getByRole("tabpanel").textContent()).not.toContain(bytes(whole.peak_rss ?? 0));

  const brief = recorded("workloads/brief_peak.c");
  const [first] = faults("--focus ^merge_runs$ --top 0", brief).slice(-1);
  const last = faults(`--focus ^sort_run$ --from ${first?.start}ns --top 0`, brief);
  const [from, to] = [last[0]?.start, (last.at(-1)?.start ?? 0) + 20e6];
  await app.open(`tab=rss&range=${from}_${to}`, [brief]);
  // A lower peak is known only from samples of RSS, so how much of sort_run it shows depends on when they fell.
  const sites = explain<Ledger>(`rss ${brief} --from ${from}ns --to ${to}ns`).ledger[0]?.sites.map(({ name }) => name);
  const names = await app.texts(".finding .symbol");
  expect([names[0], names.includes("sort_run"), names.includes("merge_runs")]).toEqual([sites?.[0], true, false]);
});

test("only memory that is mapped again and again counts as faulting again", async (app) => {
  await app.open("tab=churn", [recorded(CASES, "mappings")]);
  expect(await app.texts('[aria-label="Pages that fault again and again"] .symbol')).toEqual(["scratch"]);
  expect(await app.page.locator(".listing [aria-current=location]").textContent()).toContain("void scratch");
});

test("an owner leads to the stacks that made the mapping, and to its source", async (app) => {
  const file = recorded(CASES, "mappings");
  await app.open("tab=owners&metric=faults", [file]);
  await app.after(app.row("map").click());
  expect(await app.page.locator(".listing [aria-current=location]").textContent()).toContain("char *map");
  await app.after(app.row("map").dblclick());
  expect(await app.total()).toBe(
    report("--metric faults --by owner", file).rows.find(({ name }) => name === "map")?.total,
  );
  expect((await app.rows("Call tree")).map(({ name }) => name)).toEqual(
    expect.arrayContaining(["scratch", "fill_table"]),
  );
});

test("of two findings with one name, the one that is clicked is marked", async (app) => {
  await app.open("tab=growth", [recorded(CASES, "twin-leaks", "--only heap")]);
  const twins = app.page.locator(".findings li", { hasText: "leak" }).filter({ has: app.page.locator(".sparkline") });
  await app.after(twins.nth(1).click());
  expect(await twins.evaluateAll((all) => all.map((it) => it.ariaCurrent))).toEqual(["false", "true"]);
});

test("a thread's figure says whose peak it is at", async (app) => {
  const file = recorded(CASES, "thread-peak");
  const [process] = report<Statistics>("--stats thread", file).children.slice(-1);
  const [pid, tid] = [process?.pid, process?.children.find((it) => it.tid !== process.pid)?.tid];
  await app.open(`tab=call-tree&metric=live&tids=${tid}&openLanes=heap&openLanes=heap.${pid}`, [file]);
  expect(await app.texts(".footer")).toEqual([
    expect.stringMatching(/^1.0 MiB.*when the whole process was at its peak/),
  ]);
  expect(await app.texts(`[data-lane="heap.${pid}.${tid}"] small`)).toEqual(["thread · its own peak 10.0 MiB"]);
});

test("a paused file resumes, and is cut short once its recorder is killed", async (app) => {
  const words = ["record", "-q", "--only", "heap", "-o", "killed.heft", "sh", "-c", "ls >/dev/null; read line"];
  const heft = spawn(HEFT, words, { cwd: folder, stdio: ["pipe", "ignore", "ignore"] });
  try {
    const total = (): number => report("--metric allocated", "killed.heft").total;
    await expect.poll(total, { timeout: 60_000, interval: 200 }).toBeGreaterThan(0);
    await app.open("tab=call-tree&metric=allocated", ["killed.heft"]);
    await app.after(app.page.getByRole("row").nth(1).click());
    await app.page.getByText("Paused").waitFor();
    await app.click("Resume");
    await app.page.getByText("Live", { exact: true }).waitFor();
    heft.kill("SIGKILL");
    await app.page.getByText("Cut short", { exact: true }).waitFor();
  } finally {
    heft.stdin.end();
    heft.kill();
  }
});
