import { join } from "node:path";
import { expect } from "vitest";
import { bytes, counted, duration } from "../src/format";
import { type App, faults, folder, report, reportText, type Statistics, test, threadNamed } from "./support/app";
import { dragBetween, pointIn, track } from "./support/browser";
import { writeFaults } from "./support/htrace";

/** The times on the screen, in nanoseconds. */
async function shownTimes(app: App): Promise<[number, number]> {
  const label = await app.page.getByRole("img", { name: "Ruler" }).getAttribute("aria-label");
  const [from = 0, to = 0] = label?.match(/[\d.]+/g)?.map((seconds) => Number(seconds) * 1e9) ?? [];
  return [from, to];
}

test("each lane has the report's figure, and opens by process and thread", async (app) => {
  await app.open();
  const { pid, tid } = threadNamed("shard-1");
  const figure = (lane: string): Promise<number> => app.exact(`[data-lane="${lane}"]`);
  const toggle = (lane: string): Promise<void> => app.after(app.page.locator(`[data-lane="${lane}"] button`).click());
  const metrics = { faults: "faults", heap: "live --at peak", "allocation-rate": "allocated" };
  for (const [family, metric] of Object.entries(metrics)) {
    expect(await figure(family)).toBe(report(`--metric ${metric}`).total);
    await toggle(family);
    expect(await figure(`${family}.${pid}`)).toBe(report(`--metric ${metric} --pid ${pid}`).total);
    await toggle(`${family}.${pid}`);
    if (family !== "heap") {
      expect(await figure(`${family}.${pid}.${tid}`)).toBe(report(`--metric ${metric} --tid ${tid}`).total);
    }
    await toggle(family);
  }
  await toggle("rss");
  const peakRss = bytes(await figure(`rss.${pid}`));
  expect(reportText(`--pid ${pid}`)).toContain(peakRss);
});

test("the lanes are drawn in the colours of the kinds that the filter lets through", async (app) => {
  const has = (kind: string): Promise<boolean> =>
    track(app.page, "faults").evaluate((canvas: HTMLCanvasElement, kind) => {
      const wanted = getComputedStyle(canvas).getPropertyValue(`--layer-${kind}`).slice(1);
      const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.buffer;
      const view = new DataView(pixels ?? new ArrayBuffer(0));
      const words = Array.from({ length: view.byteLength / 4 }, (_, at) => view.getUint32(4 * at));
      return words.includes(Number.parseInt(`${wanted}ff`, 16));
    }, kind);
  await app.open();
  expect([await has("zero-fill"), await has("copy-on-write")]).toEqual([true, true]);
  await app.click("Copy On Write");
  expect([await has("zero-fill"), await has("copy-on-write")]).toEqual([false, true]);
});

test("hover gives the count in that 10 ms, and the heap's peak", async (app) => {
  const from = Math.floor((faults("--kind zero-fill --top 5000").at(-1)?.start ?? 0) / 1e7) * 1e7;
  await app.open(`zoom=${from}_${from + 5e7}`);
  await app.page.mouse.move(...(await pointIn(track(app.page, "faults"), 0.1)));
  const { total } = report(`--metric faults --from ${from}ns --to ${from + 1e7}ns`);
  await expect.poll(() => app.tooltip()).toContain(`s${counted(total, "fault")} in these 10 ms`);

  const peak = report("--metric live --at peak");
  await app.open(`zoom=${Math.round(peak.at_seconds * 1e9)}_${Math.round(peak.at_seconds * 1e9) + 1e6}`);
  await app.page.mouse.move(...(await pointIn(track(app.page, "heap"), 0.5)));
  await expect.poll(() => app.tooltip()).toContain(bytes(peak.total));
});

test("zoomed in, hover gives the faults in progress and a click their stack", async (app) => {
  const longest = faults("--kind copy-on-write --top 0").reduce((a, b) => (b.duration > a.duration ? b : a));
  await app.open(`kinds=copy-on-write&zoom=${longest.start}_${longest.start + longest.duration}`);
  const [point, address] = [await pointIn(track(app.page, "faults"), 0.5), `0x${longest.address.toString(16)}`];
  await app.page.mouse.move(...point);
  await expect.poll(() => app.tooltip()).toContain(`in progressCopy On Write${duration(longest.duration)}`);
  expect(await app.tooltip()).toContain(address);
  await app.after(app.page.mouse.click(...point));
  expect(await app.page.locator("aside").textContent()).toContain(address);
});

test("keys, the wheel and a drag zoom at the pointer and pan", async (app) => {
  await app.open();
  const [lane, [, whole]] = [track(app.page, "heap"), await shownTimes(app)];
  const shares = async (): Promise<number[]> => (await shownTimes(app)).map((time) => time / whole);
  const near = (...values: number[]): unknown[] => values.map((value) => expect.closeTo(value, 2));
  await app.page.mouse.move(...(await pointIn(lane, 0.75)));
  await app.press("w");
  expect(await shares()).toEqual(near(0.25, 0.917));
  await app.press("a");
  expect(await shares()).toEqual(near(0.17, 0.837));
  await app.press("d");
  await app.press("s");
  expect(await shares()).toEqual(near(0, 1));

  await app.page.mouse.wheel(0, -200);
  await expect.poll(shares).toEqual(near(0.338, 0.887));
  await app.page.mouse.wheel(-128, 0);
  await expect.poll(shares).toEqual(near(0.283, 0.832));
  const ruler = app.page.getByRole("img", { name: "Ruler" });
  await dragBetween(app.page, await pointIn(ruler, 0.2), await pointIn(ruler, 0.6));
  expect(await shares()).toEqual(near(0.064, 0.613));
  await app.click("Show all");
  expect(await shares()).toEqual([0, 1]);
});

test("a box selects a time on the lanes that it covers", async (app) => {
  const { pid } = threadNamed("shard-0");
  await app.open(`tab=statistics&openLanes=faults&openLanes=faults.${pid}`);
  const lanes = app.page.locator(`[data-lane^="faults.${pid}."]`);
  const keys = await lanes.evaluateAll((all) => all.slice(1, 3).map((lane) => lane.dataset.lane ?? ""));
  const [upper = "", lower = ""] = keys;
  await dragBetween(app.page, await pointIn(track(app.page, upper), 0.02), await pointIn(track(app.page, lower), 0.8));
  const expected = report<Statistics>(`--stats ${app.selectedTime()} --tid ${keys.map((key) => key.split(".")[2])}`);
  expect((await app.rows("Statistics"))[0]).toMatchObject({ Count: expected.count, Duration: expected.total });

  await app.press("z");
  expect((await shownTimes(app)).map(Math.round).join("_")).toBe(app.field("range"));
  await app.press("v");
  expect((await app.rows("Statistics"))[0]?.Count).toBe(report(`--metric faults ${app.selectedTime()}`).total);
  await app.press("Escape");
  expect((await app.rows("Statistics"))[0]?.Count).toBe(report("--metric faults").total);
});

test("a box on the heap gives its peak, its end and its change there", async (app) => {
  await app.open("tab=statistics");
  await dragBetween(app.page, await pointIn(track(app.page, "heap"), 0.2), await pointIn(track(app.page, "heap"), 0.7));
  const time = app.selectedTime();
  expect(await app.total()).toBe(report(`--metric live --at peak ${time}`).total);
  await app.choose("Moment", "end");
  expect(await app.total()).toBe(report(`--metric live ${time.replace(/--from \S+ /, "")}`).total);
  await app.choose("Moment", "change");
  expect(await app.total()).toBe(report(`--metric live ${time}`).total);
});

/** Many short faults, and then two long ones that overlap. */
function overlapping(): string {
  const short = Array.from({ length: 2000 }, (_, at) => ({
    tid: 1,
    start: at * 50_000,
    duration: 1000,
    address: 4096 * at,
  }));
  writeFaults(join(folder, "overlap.htrace"), [
    ...short.map((fault) => ({ ...fault, kind: "zero-fill" as const })),
    { tid: 2, start: 200e6, duration: 5e6, address: 0xaaa000, kind: "swap-from-disk" },
    { tid: 3, start: 201e6, duration: 5e6, address: 0xbbb000, kind: "swap-from-zram" },
    { tid: 1, start: 400e6, duration: 1000, address: 0, kind: "zero-fill" },
  ]);
  return "overlap.htrace";
}

test("a click on the lower of two faults selects it, and the list and the timeline go to it", async (app) => {
  await app.open("zoom=199000000_207000000", [overlapping()]);
  for (const [down, address] of [
    [0.3, "0xaaa000"],
    [0.7, "0xbbb000"],
  ] as const) {
    await app.after(app.page.mouse.click(...(await pointIn(track(app.page, "faults"), 0.5, down))));
    expect(await app.page.locator("aside").textContent()).toContain(address);
    await expect.poll(() => app.texts("tr[aria-selected=true] code")).toEqual([address]);
  }
  await app.click("Show all");
  await app.click("Show in timeline");
  await app.page.mouse.move(...(await pointIn(track(app.page, "faults"), 0.5)));
  await expect.poll(() => app.tooltip()).toMatch(/in progress.*Swap From Zram5.00 ms/is);
});

test("faults from swap have their own rows, and a recording of faults alone opens on them", async (app) => {
  await app.open("", [overlapping()]);
  const swapped = (await app.rows("Statistics")).filter(({ name }) => name.startsWith("Swap"));
  expect(swapped.map(({ Count, Duration }) => [Count, Duration])).toEqual([
    [1, 5e6],
    [1, 5e6],
  ]);
});

test("a box stays on its threads when the event types change", async (app) => {
  await app.open("openLanes=faults&openLanes=faults.1", [overlapping()]);
  const [upper, lower] = [track(app.page, "faults.1.2"), track(app.page, "faults.1.3")];
  await dragBetween(app.page, await pointIn(upper, 0.1), await pointIn(lower, 0.8));
  const box = await app.page.locator(".selection-box").boundingBox();
  await app.click("Zero Fill Page");
  expect([box?.height, await app.page.locator(".selection-box").boundingBox()]).toEqual([84, box]);
});
