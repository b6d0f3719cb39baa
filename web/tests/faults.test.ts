// The statistics, the events and the addresses.

import { expect } from "vitest";
import type { Plot } from "../src/api/types";
import { counted } from "../src/format";
import { type App, type Fault, faults, report, reportText, type Statistics, test, threadNamed } from "./support/app";
import { pointIn } from "./support/browser";
import { MARKUP_NAME } from "./support/heft";

function flattened(node: Statistics, depth = 0): unknown[][] {
  const name = node.level === "all" || node.level === "kind" ? expect.any(String) : node.name;
  const own = [depth, name, node.count, node.total, node.min, node.avg, node.max];
  return [own, ...node.children.flatMap((child) => flattened(child, depth + 1))];
}

async function expectStatistics(app: App, options: string): Promise<void> {
  const columns = ["depth", "name", "Count", "Duration", "Min Duration", "Avg Duration", "Max Duration"];
  const shown = (await app.rows("Statistics")).map((row) => columns.map((column) => row[column]));
  expect(shown.length).toBeGreaterThan(8);
  expect(shown).toEqual(flattened(report<Statistics>(options)).slice(0, shown.length));
}

async function expectEvents(app: App, expected: Fault[], fromEnd = false): Promise<void> {
  const shown = (await app.rows("Events")).map((it) => [it["Start Time"], it.Duration, it.Thread, it.Address, it.Size]);
  const part = fromEnd ? expected.slice(-shown.length) : expected.slice(0, shown.length);
  expect(shown.length).toBeGreaterThan(8);
  expect(shown).toEqual(
    part.map((it) => [it.start, it.duration, `${it.thread} (${it.tid})`, `0x${it.address.toString(16)}`, it.size]),
  );
}

test("the statistics are the report's, by operation and by thread", async (app) => {
  await app.open("tab=statistics");
  await expectStatistics(app, "--stats");
  expect(await app.csv()).toBe(reportText("--stats --format csv"));
  await app.after(app.page.getByRole("switch", { name: "Statistics by Thread" }).click());
  await expectStatistics(app, "--stats thread");
});

test("the statistics sort by each column, both ways", async (app) => {
  await app.open("tab=statistics");
  await app.after(app.page.setViewportSize({ width: 1500, height: 3000 }));
  const kinds = report<Statistics>("--stats").children;
  const columns = { Count: "count", "Min Duration": "min", "Avg Duration": "avg", "Max Duration": "max" } as const;
  for (const [title, field] of Object.entries(columns)) {
    for (const direction of [-1, 1]) {
      await app.click(title);
      const shown = (await app.rows("Statistics")).filter(({ depth }) => depth === 1).map((row) => row[title]);
      expect(shown).toEqual(kinds.map((kind) => kind[field]).sort((a, b) => direction * (a - b)));
    }
  }
});

test("a row of the statistics leads to its events", async (app) => {
  await app.open("tab=statistics&kinds=zero-fill&kinds=page-cache-hit&byThread=1");
  const thread = (await app.rows("Statistics")).find(({ name }) => name.startsWith("shard-1"));
  await app.after(app.row(`${thread?.name}`).getByText("Events").click());
  const expected = faults(`--kind zero-fill,page-cache-hit --tid ${thread?.name.match(/\((\d+)/)?.[1]}`);
  expect(expected.length).toBe(thread?.Count);
  await app.page.getByText(counted(expected.length, "event")).waitFor();
  await expectEvents(app, expected);
});

test("events sort by every column, and scroll to their end", async (app) => {
  await app.open("tab=events");
  const all = faults();
  await expectEvents(app, all);
  const orders: Record<string, (a: Fault, b: Fault) => number> = {
    Duration: (a, b) => b.duration - a.duration,
    Address: (a, b) => a.address - b.address,
    Size: (a, b) => b.size - a.size,
    Operation: (a, b) => a.kind.localeCompare(b.kind),
    Thread: (a, b) => Number(a.thread > b.thread) - Number(a.thread < b.thread) || a.tid - b.tid,
  };
  for (const [title, compare] of Object.entries(orders)) {
    await app.click(title);
    await expectEvents(app, all.toSorted(compare));
  }
  await app.click("Start Time");
  await app.after(app.page.getByRole("grid").press("End"));
  await expectEvents(app, all, true);
  expect(await app.page.locator("aside").textContent()).toContain(all.at(-1)?.address.toString(16));

  await app.after(app.page.locator(".table").evaluate((table) => table.scrollTo(0, 26 * 12_345)));
  await expectEvents(app, all.slice(12_345));
});

test("an event shows who touched the page and who allocated it, with files and lines", async (app) => {
  const wanted = faults("--focus ^score$ --kind zero-fill --top 50").at(-1);
  await app.open(`tab=events&range=${wanted?.start}_${(wanted?.start ?? 0) + 1}`);
  await app.after(app.page.getByRole("row").nth(1).click());
  for (const [title, grouping] of [
    ["Touched by", "function"],
    ["Allocated by", "owner"],
  ]) {
    const { rows } = report(`--metric faults --by ${grouping} ${app.selectedTime()}`);
    const stack = await app.stack(title);
    expect(stack[0]).toMatch(new RegExp(`^${rows[0]?.name}indexer.cpp:\\d+ · indexer$`));
    expect(stack).toHaveLength(rows.length);
  }
});

test("the filter by event type applies to every tab", async (app) => {
  await app.open("tab=statistics&metric=faults");
  await app.click("Copy On Write");
  await app.click("Page Cache Hit");
  const { total } = report("--metric faults --kind copy-on-write,page-cache-hit");
  expect((await app.rows("Statistics"))[0]?.Count).toBe(total);
  for (const tab of ["Call Tree", "Top Functions"]) {
    await app.tab(tab);
    expect(await app.total()).toBe(total);
  }
  await app.tab("Events");
  expect(await app.csv()).toBe(reportText("--events --kind copy-on-write,page-cache-hit --format csv"));
  await app.tab("Addresses");
  const counts = (await app.csv())
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => Number(line.split(",").at(-2)));
  expect(counts.reduce((sum, count) => sum + count)).toBe(total);
});

test("each mapping has a plot of addresses against time", async (app) => {
  await app.open("tab=addresses");
  const [response] = await Promise.all([
    app.page.waitForResponse("**/api/plot"),
    app.after(app.page.getByRole("row", { name: "[heap]" }).first().click()),
  ]);
  const plot: Plot = await response.json();
  const inside = faults(`--pid ${threadNamed("shard-0").pid}`).filter(
    ({ file, address }) => file === "[heap]" && address >= +plot.lowest && address < +plot.lowest + plot.bytes,
  );
  expect(plot.cells.reduce((sum, cell) => sum + cell[2], 0)).toBe(inside.length);
  expect(await app.page.getByRole("tabpanel").textContent()).toContain(`${counted(inside.length, "fault")} across`);

  const canvas = app.page.getByRole("img", { name: "Addresses against time" });
  const [[left, top], [right, bottom]] = [await pointIn(canvas, 0, 0), await pointIn(canvas, 1, 1)];
  const [column = 0, row = 0] = plot.cells[0] ?? [];
  const [across, up] = [(column + 0.5) / plot.columns, (row + 0.5) / plot.rows];
  await app.page.mouse.move(left + 124 + across * (right - left - 140), bottom - 28 - up * (bottom - top - 42));
  await expect.poll(() => app.tooltip()).toMatch(/\d faults? from 0x/);
});

test("a thread's name stays text, in the page and in CSV", async (app) => {
  await app.open("tab=call-tree&metric=allocated&keyword=store_document");
  expect((await app.rows("Call tree")).map(({ name }) => name).join()).toContain(MARKUP_NAME);
  expect(await app.page.locator("#x").count()).toBe(0);
  expect(await app.csv()).toContain(`\n1,"'=<b id=""x"">, (`);
});

test("another event type ends a narrowing that it contradicts, and the side panel's event", async (app) => {
  await app.open("tab=events&underKind=zero-page&underName=Zero+Page");
  await app.after(app.page.getByRole("row").nth(1).click());
  await app.click("Copy On Write");
  await expectEvents(app, faults("--kind copy-on-write --top 100"));
  await app.page.getByText("No event is selected").waitFor();
});
