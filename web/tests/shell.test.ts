// Opening files, the URL, themes, and the states around the figures.

import { copyFileSync, cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { count } from "../src/format";
import { type Fault, folder, report, test } from "./support/app";
import { dragBetween, pointIn, track } from "./support/browser";
import { build, HEFT, run } from "./support/heft";

test("a recording opens by the picker, and a file that is none is refused by its name", async (app) => {
  await app.open("page=trace", []);
  await app.page.getByText("Nothing is open yet").waitFor();
  writeFileSync(join(folder, "notes.txt"), "notes\n");
  await app.pick("notes.txt");
  await app.page.getByText("Cannot read notes.txt: it is not a heft recording").waitFor();
  await app.pick("run.heft");
  await app.opened();
  expect(await app.exact('[data-lane="faults"]')).toBe(report("--metric faults").total);
});

test("a series of dumps opens as one timeline", async (app) => {
  const settings = [`LD_PRELOAD=${run(folder, HEFT, "lib").trim()}`, "HEAPPROFILE=dump"];
  run(folder, "env", ...settings, "HEAP_PROFILE_ALLOCATION_INTERVAL=30000000", "./indexer", "1");
  const [first = "", ...others] = readdirSync(folder).filter((name) => /^dump\.\d+\.heap$/.test(name));
  expect(others.length).toBeGreaterThan(1);
  await app.open("", []);
  await app.pick(first, ...others);
  await app.opened();
  await app.tab("Call Tree");
  const { total } = report(`${others.join(" ")} --metric live --at peak`, first);
  expect([await app.exact('[data-lane="heap"]'), await app.total()]).toEqual([total, total]);
  expect(await app.page.locator(".lane").count(), "dumps give no allocation rate").toBe(1);
});

test("heaptrack's RSS is not split by kind, and its file is not followed", async (app) => {
  const lines = ["v 10400 3", "X ./app", "I 1000 10", "s 4 /app", "i 1000 1", "t 1 0", "a 8 1", "+ 0", "R 100", "c 64"];
  writeFileSync(join(folder, "cut.heaptrack"), `${lines.join("\n")}\nR 100\n`);
  await app.open("", ["cut.heaptrack"]);
  await app.page.mouse.move(...(await pointIn(track(app.page, "rss"), 0.5)));
  await expect.poll(() => app.tooltip()).toMatch(/ sRSS1\.0 MiB$/);
  expect(await app.page.getByText("Live", { exact: true }).count()).toBe(0);
});

test("a file that is recorded over gives way to the new one, also in a comparison", async (app) => {
  copyFileSync(join(folder, "small.heft"), join(folder, "replaced.heft"));
  await app.open("page=compare&base=0&recording=1", ["replaced.heft", "small.heft"]);
  run(folder, HEFT, "record", "-o", "replaced.heft", "--only", "heap", "--", "ls");
  await app.after(app.page.reload());
  expect(await app.total()).toBe(report("--metric live --at peak --base replaced.heft", "small.heft").total);
  await app.show("page=trace&recording=0");
  expect(await app.exact('[data-lane="heap"]')).toBe(report("--metric live --at peak", "replaced.heft").total);
});

test("files of one name are told apart, and can be closed", async (app) => {
  const files = ["v1/same.heft", "v2/same.heft"];
  for (const file of files) cpSync(join(folder, "small.heft"), join(folder, file));
  await app.open("", files);
  const names = (): Promise<string[]> => app.texts('[aria-label="Recording"] option');
  expect(await names()).toEqual(files);
  await app.click("Close this recording");
  await expect.poll(names).toEqual(["same.heft"]);
  await app.click("Close this recording");
  await app.page.getByText("Nothing is open yet").waitFor();
  await app.pick(...files);
  await expect.poll(names).toEqual(["same.heft", "same.heft (2)"]);
});

test("a dump is named from the program that is picked with it, and a bad file stops no other", async (app) => {
  copyFileSync(join(folder, build(folder, "web/tests/cases.c")), join(folder, "moved"));
  const settings = [
    `LD_PRELOAD=${run(folder, HEFT, "lib").trim()}`,
    "MALLOC_CONF=prof:true,prof_final:true,prof_prefix:je",
  ];
  run(folder, "env", ...settings, "./moved", "thread-peak");
  renameSync(join(folder, "moved"), join(folder, "program"));
  writeFileSync(join(folder, "notes.txt"), "notes\n");
  await app.open("", []);
  await app.pick("notes.txt", "program", ...readdirSync(folder).filter((name) => /^je\..*heap$/.test(name)));
  await app.page.getByText("Cannot read notes.txt").waitFor();
  await app.opened();
  expect((await app.texts(".finding .symbol"))[0]).toBe("late_peak");
});

test("a dropped file opens, and says that it is sampled and has no faults", async (app) => {
  await app.open("", []);
  const dataTransfer = await app.page.evaluateHandle(
    (encoded) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0))], "small.heft"));
      return transfer;
    },
    readFileSync(join(folder, "small.heft"), "base64"),
  );
  await app.page.dispatchEvent("main", "drop", { dataTransfer });
  await app.opened();
  await app.tab("Call Tree");
  expect(await app.total()).toBe(report("--metric live --at peak", "small.heft").total);
  await app.button(/Sampled every 16.0 KiB/).waitFor();
  await app.tab("Events");
  await app.page.getByText("This recording holds no page faults").waitFor();
});

test("lost events and warnings are in the header", async (app) => {
  run(folder, HEFT, "record", "-o", "lossy.heft", "--only", "faults", "--buffer", "64K", "--", "./indexer", "2");
  const whole = readFileSync(join(folder, "lossy.heft"));
  writeFileSync(join(folder, "lossy.heft"), whole.subarray(0, -3));
  const { lost } = report("--metric faults", "lossy.heft");
  await app.open("", ["lossy.heft"]);
  await app.click(new RegExp(`^${lost === 0 ? "No events" : count(lost)} lost.* warning`));
  await app.page.getByRole("banner").getByText("The recording is cut short").waitFor();
});

test("reload and Back bring the view back", async (app) => {
  await app.open("tab=statistics");
  const before = await app.rows("Statistics");
  await app.click("Zero Fill Page");
  await dragBetween(
    app.page,
    await pointIn(track(app.page, "faults"), 0.1),
    await pointIn(track(app.page, "faults"), 0.9),
  );
  await app.tab("Call Tree");
  await app.press("h");
  const tree = await app.rows("Call tree");
  expect(await app.total()).toBe(report(`--metric fault-time --kind zero-fill ${app.selectedTime()}`).total);
  await app.after(app.page.reload());
  expect(await app.rows("Call tree")).toEqual(tree);
  for (let step = 0; step < 4; step++) await app.after(app.page.goBack());
  expect(await app.rows("Statistics")).toEqual(before);
});

test("the three parts resize", async (app) => {
  await app.open();
  const [timeline, side] = [app.page.getByRole("region", { name: "Timeline" }), app.page.locator("aside")];
  const divider = (name: string) => app.page.getByRole("separator", { name });
  await dragBetween(app.page, await pointIn(divider("Resize the timeline"), 0.5), [700, 800]);
  await dragBetween(app.page, await pointIn(divider("Resize the side panel"), 0.5), [900, 1000]);
  expect((await pointIn(timeline, 0, 1))[1]).toBeCloseTo(800, -1);
  expect((await pointIn(side, 0, 0))[0]).toBeCloseTo(900, -1);
});

test("the theme follows the system until it is switched, and ? lists the keys", async (app) => {
  const background = (): Promise<string> => app.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await app.page.emulateMedia({ colorScheme: "dark" });
  await app.open();
  expect(await background()).toBe("rgb(22, 26, 34)");
  await app.press("t");
  await app.after(app.page.reload());
  expect(await background()).toBe("rgb(255, 255, 255)");
  await app.press("?");
  expect(await app.page.getByRole("dialog").textContent()).toContain("Zoom in and out at the pointer");
});

test("empty, loading and error states", async (app) => {
  await app.open("tab=statistics&kinds=swap-from-zram");
  await app.page.getByText("No faults here").waitFor();
  await app.page.route("**/api/events", () => undefined);
  await app.page.getByRole("tab", { name: "Events" }).click();
  await app.page.getByText("Loading…").waitFor();
  await app.open("tab=statistics&tids=1");
  await app.page.getByText("The recording has no tid 1").first().waitFor();
  app.servers.at(-1)?.process.kill("SIGKILL");
  await app.click("Clear the selection");
  await app.page.getByText("heft does not answer").first().waitFor();
});

test("a bounded file has all its totals, and lists the events that it has kept", async (app) => {
  run(folder, HEFT, "record", "-o", "bounded.heft", "--max-size", "256K", "--", "./indexer", "3");
  await app.open("", ["bounded.heft"]);
  expect(await app.exact('[data-lane="faults"]')).toBe(report("--metric faults", "bounded.heft").total);
  expect(await app.exact('[data-lane="allocation-rate"]')).toBe(report("--metric allocated", "bounded.heft").total);
  await app.button(/^Detail dropped before/).waitFor();
  expect(await app.page.getByText("No events lost").count()).toBe(0);
  await app.page.mouse.move(...(await pointIn(track(app.page, "faults"), 0.01)));
  await expect.poll(() => app.tooltip()).toContain("were dropped");
  await app.tab("Events");
  await app.after(app.page.getByRole("grid").press("End"));
  const { events } = report<{ events: Fault[] }>("--events", "bounded.heft");
  expect(events.length).toBeLessThan(await app.exact('[data-lane="faults"]'));
  expect((await app.rows("Events")).at(-1)?.["Start Time"]).toBe(events.at(-1)?.start);
});
