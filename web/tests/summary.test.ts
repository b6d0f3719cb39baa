// The first screen, in the app and in the single page, and the views of the heap over time.

import { expect } from "vitest";
import type { Churn, Growth, Ledger } from "../src/api/report";
import { bytes } from "../src/format";
import { type App, explain, recorded, report, reportText, test } from "./support/app";
import { pointIn } from "./support/browser";

const LEAK = ["workloads/slow_leak.cpp", "4"] as const;

function leads(app: App, title: string): Promise<number[]> {
  return app.figures(`[aria-label="${title}"] .finding > b`);
}

function tops(options: string, file?: string, count = 3): number[] {
  return report(`${options} --by site --top ${count}`, file).rows.map((row) => row.self);
}

test("a recording opens on the peak, the ledger, what is left and what churns", async (app) => {
  await app.open();
  const peak = report("--metric live --at peak");
  expect(await app.texts('[aria-label="Peak heap"] h3')).toEqual([expect.stringContaining(bytes(peak.total))]);
  expect(await leads(app, "Peak heap")).toEqual(tops("--at peak"));
  expect(await leads(app, "Live at the end")).toEqual(tops("--metric live"));
  expect(await app.texts('[aria-label="Peak in RAM"] h3')).toEqual([
    `Peak in RAM${explain<Ledger>("rss run.heft").headline}`,
  ]);
  expect((await leads(app, "Churn"))[0]).toBe(explain<Churn>("churn run.heft").short_lived?.[0]?.blocks);
});

test("a line leads in one click to its source, its time and its stacks", async (app) => {
  const file = recorded(...LEAK);
  await app.open("", [file]);
  const [leak] = explain<Growth>(`growth ${file}`).growing;
  const line = app.page.locator('[aria-label="Growth"] li').first();
  expect((await leads(app, "Growth"))[0]).toBe(leak?.bytes_per_second);
  await app.after(line.locator(".finding").click());
  expect((await app.stack()).join()).toContain("Sessions::open");
  expect(await app.texts(".listing [aria-current=location] .line-number")).toEqual([`${leak?.line}`]);

  await app.after(app.page.locator('[aria-label="Peak heap"]').getByText("Timeline").first().click());
  const [from = 0, to = 0] = app.field("zoom").split("_").map(Number);
  expect((from + to) / 2e9).toBeCloseTo(report("--metric live --at peak", file).at_seconds, 3);

  await app.after(line.getByText("Stacks").click());
  const names = (await app.rows("Call tree")).map(({ name }) => name);
  expect([names.includes("Sessions::open"), names.includes("Cache::put")]).toEqual([true, false]);
});

test("memory outside the heap is shown by who touched it", async (app) => {
  const file = recorded("web/tests/cases.c", "mappings");
  await app.open("", [file]);
  await app.after(
    app.page.locator('[aria-label="Touchers"] li', { hasText: "fill_table" }).getByText("Stacks").click(),
  );
  expect(await app.total()).toBe(report("--metric pss --by toucher --at peak --focus ^fill_table$", file).total);
});

test("the single page opens the same way", async (app) => {
  const file = recorded(...LEAK);
  await app.open("", [file]);
  const inApp = await app.texts(".finding > b");
  await app.page.goto("about:blank");
  await app.page.setContent(reportText("--format html", file));
  expect(await app.texts(".lead > b")).toEqual(inApp);
  const growth = app.page.locator("#growth");
  await growth.getByText("Source").first().click();
  expect(await growth.locator("pre").first().innerText()).toMatch(/MiB +16 +NOINLINE std::string make_blob/);
  await growth.getByText("Timeline").first().click();
  expect((await app.page.locator(".mark").boundingBox())?.width).toBeGreaterThan(500);
  await growth.getByText("Stacks").first().click();
  expect(await app.texts(".stacks:not([hidden]) .match title")).toContainEqual(expect.stringMatching(/^make_blob/));
});

test("the bands over time reach the peaks, and a click on one selects it", async (app) => {
  const file = recorded("workloads/brief_peak.c");
  await app.open("tab=over-time", [file]);
  expect((await app.figures('[aria-label="Live heap"] .legend b')).sort((a, b) => a - b)).toEqual(
    [50, 200, 300].map((it) => it * 2 ** 20),
  );
  const live = explain<Ledger>(`rss ${file}`).ledger.find(({ name }) => name === "live");
  expect((await app.figures('[aria-label="RSS"] .legend b')).at(-1)).toBe(live?.pss);

  const click = async (name: string, across: number): Promise<void> =>
    app.after(app.page.mouse.click(...(await pointIn(app.page.getByRole("img", { name, exact: true }), across, 0.9))));
  await click("Live heap", 0.5);
  const [chosen] = await app.texts(".legend [aria-pressed=true] .symbol");
  expect(chosen).toContain((await app.texts(".stack [aria-current=true] .symbol"))[0]);
  await click("RSS", 0.5);
  expect((await app.texts('aside [aria-label="Live heap blocks"] .symbol')).slice(0, 2)).toEqual([
    "merge_runs",
    "load_keys",
  ]);
});

test("a selection shows what was born in it, and a site its sizes and lifetimes", async (app) => {
  const file = recorded(...LEAK);
  await app.open("tab=sites&range=1000000000_2000000000", [file]);
  await app.choose("Moment", "born");
  expect(await app.figures(".finding > b")).toEqual(tops("--metric live --born 1s..2s --at 2s", file, 50));
  await app.choose("Moment", "unfreed");
  await app.tab("Call Tree");
  await app.choose("Metric", "live");
  expect(await app.total()).toBe(report("--metric live --born 1s..2s", file).total);

  await app.open("tab=sites", [recorded("workloads/brief_peak.c")]);
  await app.after(app.page.locator(".finding", { hasText: "load_keys" }).click());
  expect(await app.texts(".histogram p")).toEqual(["1.0 KiB51,200", "never freed51,200"]);
});

test("a long recording is skimmed, which it says, and its totals stay exact", async (app) => {
  const file = recorded("workloads/churn.c", "12000000", "--only heap");
  await app.open("", [file]);
  const peak = report("--metric live --at peak", file).total;
  expect(await app.exact('[data-lane="heap"]')).toBe(peak);
  expect(await app.exact('[data-lane="allocation-rate"]')).toBe(report("--metric allocated", file).total);
  expect((await leads(app, "Churn"))[0]).toBe(tops("--metric temporary --blocks", file)[0]);
  await app.tab("Churn");
  expect(await app.page.locator('[data-caveat="skimmed"]').count()).toBe(1);
});
