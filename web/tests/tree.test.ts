// The call tree, the flame graph, the functions, and comparisons.

import { resolve } from "node:path";
import { expect } from "vitest";
import { bytes, duration } from "../src/format";
import { type App, folder, type Report, recorded, report, test } from "./support/app";
import { flamePoint } from "./support/browser";
import { HEFT, run } from "./support/heft";

const NO_LEVELS = "tab=call-tree&hiddenLevels=process&hiddenLevels=operation&hiddenLevels=thread";

/** Each row's Local and Weight must be those of the report's stacks that end there and pass through there. */
async function expectTree(app: App, options: string, file?: string, weight = "Weight"): Promise<void> {
  const [stacks, rows, path] = [report(`--by stack ${options}`, file), await app.rows("Call tree"), [] as string[]];
  const sum = (passes: (name: string) => boolean): number =>
    stacks.rows.reduce((sum, { name, self }) => sum + (passes(name) ? self : 0), 0);
  expect(rows.length).toBeGreaterThan(1);
  expect(await app.total()).toBe(stacks.total);
  for (const row of rows) {
    path.splice(row.depth, path.length, row.name);
    const own = path.join(";");
    const total = sum((name) => `${name};`.startsWith(`${own};`));
    const local = options.includes("--invert") ? (row.depth === 0 ? total : 0) : sum((name) => name === own);
    expect([own, row.Local, row[weight]]).toEqual([own, local, total]);
    if (weight === "Weight") expect(row["%"]).toBeCloseTo((100 * total) / stacks.total);
  }
}

function totalOf({ rows }: Report, name: string): number {
  return rows.find((row) => row.name === name)?.total ?? Number.NaN;
}

test("the call tree is the report's, for every metric", async (app) => {
  await app.open(NO_LEVELS);
  for (const metric of ["fault-time", "faults", "live --at peak", "resident --at peak", "temporary", "allocated"]) {
    await app.choose("Metric", metric.replace(/ .*/, ""));
    await expectTree(app, `--metric ${metric}`);
  }
  expect((await app.rows("Call tree")).find(({ name }) => name === "__libc_start_main")?.Library).toBe("libc.so.6");
  await app.choose("Unit", "true");
  await expectTree(app, "--metric allocated --blocks");
  await app.choose("Metric", "mapped");
  expect(await app.total()).toBe(report("--metric mapped --at peak --blocks").total);
});

test("process, operation and thread levels can be hidden", async (app) => {
  await app.open("tab=call-tree");
  for (const [level, grouping] of Object.entries({ Process: "process", Operation: "kind", Thread: "thread" })) {
    const [top] = await app.rows("Call tree");
    expect(top?.Symbol).toMatch(new RegExp(`${level.toLowerCase()}$`));
    expect(top?.Weight).toBe(report(`--metric fault-time --by ${grouping}`).rows[0]?.self);
    await app.option(level);
  }
  await expectTree(app, "--metric fault-time");
});

test("Invert and Hide System Libraries", async (app) => {
  await app.open(NO_LEVELS);
  await app.option("Invert");
  await expectTree(app, "--metric fault-time --invert");
  await app.option("Hide System Libraries");
  await expectTree(app, "--metric fault-time --invert --hide-system");
  await app.press("i");
  await expectTree(app, "--metric fault-time --hide-system");
});

test("the Sample Count Filter keeps nodes within its limits, and their ancestors", async (app) => {
  await app.open(`${NO_LEVELS}&metric=faults&hideSystem=1`);
  const wanted = totalOf(report("--metric faults"), "merge_shards");
  await app.click("Sample Count Filter");
  await app.after(app.page.getByLabel("Minimum").fill(`${wanted}`));
  const counts = (await app.rows("Call tree")).map(({ Count }) => Number(Count));
  expect(Math.min(...counts)).toBe(wanted);
  await app.after(app.page.getByLabel("Maximum").fill(`${wanted}`));
  expect((await app.rows("Call tree")).map(({ name }) => name)).toEqual(["main", "merge_shards"]);
  await expectTree(app, "--metric faults --hide-system");
});

test("symbols and libraries are cut, listed, and reset one by one or all at once", async (app) => {
  await app.open(`${NO_LEVELS}&metric=allocated`);
  await app.after(app.row("serve_queries").click());
  await app.click("Symbol Filter");
  await expectTree(app, "--metric allocated --prune ^serve_queries$");
  await app.after(app.row("__libc_start_main").click());
  await app.click("Library Filter");
  expect(await app.total()).toBe(report("--metric allocated").total);
  const cuts = app.page.getByRole("region", { name: "Cuts" }).locator(".tag");
  expect(await cuts.allTextContents()).toEqual(["symbol serve_queries", "library libc.so.6"]);
  await app.click("Reset libc.so.6");
  await expectTree(app, "--metric allocated --prune ^serve_queries$");
  await app.click("Reset all");
  await expectTree(app, "--metric allocated");
});

test("the Input Filter keeps its matches with their ancestors and descendants, and marks them", async (app) => {
  await app.open(`${NO_LEVELS}&metric=allocated`);
  await app.press("/");
  await app.after(app.page.keyboard.type("Skip_List"));
  await expectTree(app, "--metric allocated --focus skip_list");
  expect((await app.rows("Call tree")).at(-1)?.name).toMatch(/^std::/);
  expect(await app.page.getByRole("grid").locator("mark").allTextContents()).toEqual(["skip_list"]);
  await app.after(app.page.keyboard.type("?"));
  await app.page.getByText("Nothing matches").waitFor();
});

test("the side panel has the heaviest stack through the selected node, with files and lines", async (app) => {
  await app.open(`${NO_LEVELS}&metric=allocated&hideSystem=1`);
  await app.after(app.row("merge_shards").click());
  const lines = report("--metric allocated --hide-system --by line --focus ^build_skip_list$");
  const line = (name: string): string =>
    lines.rows
      .find((it) => it.name.startsWith(`${name} `))
      ?.name.split("/")
      .at(-1) ?? "?";
  const stack = await app.stack();
  expect(stack).toHaveLength(3);
  expect(stack[0]).toContain(line("main"));
  expect(stack[2]).toBe(`build_skip_list${bytes(lines.total)}${line("build_skip_list")} · indexer`);
});

test("the keyboard walks and folds the tree, and a deep node of an inverted one survives a reload", async (app) => {
  await app.open(`${NO_LEVELS}&metric=allocated&invert=1`);
  const selected = (): Promise<string | null> => app.page.locator("tr[aria-selected=true] .symbol").textContent();
  await app.page.getByRole("grid").focus();
  await app.press("ArrowDown");
  expect(await selected()).toBe("score");
  await app.press("ArrowLeft");
  expect((await app.rows("Call tree"))[1]?.depth).toBe(0);
  for (let press = 0; press < 3; press++) await app.press("ArrowRight");
  expect(await selected()).toBe("main");
  await expect.poll(() => app.page.locator("aside [aria-current=true]").textContent()).toMatch(/^main/);
  await app.page.waitForTimeout(200);
  await app.open(new URL(app.page.url()).hash.slice(1));
  expect(await selected()).toBe("main");
});

test("the flame graph goes into a frame, and back by a right click or an ancestor", async (app) => {
  await app.open(`${NO_LEVELS}&metric=allocated&hideSystem=1`);
  await app.click("Flame");
  const hover = async (row: number, across: number): Promise<string> => {
    await app.after(app.page.mouse.move(...(await flamePoint(app.page, row, across))));
    return app.tooltip();
  };
  const click = async (row: number, button: "left" | "right" = "left"): Promise<void> =>
    app.after(app.page.mouse.click(...(await flamePoint(app.page, row, 0.01)), { button }));
  const weight = totalOf(report("--metric allocated --hide-system"), "serve_queries");
  expect(await hover(2, 0.01)).toContain(`serve_queriesindexerBytes${bytes(weight)}`);
  const atTheEdge = await hover(1, 0.97);
  expect(atTheEdge).not.toMatch(/^main/);

  await click(1);
  expect(await hover(1, 0.97)).toMatch(/^main/);
  await click(3);
  expect(await hover(3, 0.999)).toMatch(/^score/);
  await click(5, "right");
  expect([await hover(1, 0.999), await hover(2, 0.9)]).toEqual([
    expect.stringMatching(/^main/),
    expect.not.stringMatching(/^serve/),
  ]);
  await click(3);
  await click(0);
  expect(await hover(1, 0.97)).toBe(atTheEdge);

  await app.choose("Metric", "fault-time");
  await app.after(app.page.getByLabel("Input Filter").fill("renumber"));
  const time = report("--metric fault-time --focus renumber").total;
  expect(await hover(3, 0.5)).toContain(`renumberindexerDuration${duration(time)}`);
});

test("the top functions are the report's, on the screen and as CSV", async (app) => {
  await app.open("tab=functions&metric=allocated");
  const { rows } = report("--metric allocated");
  const shown = (await app.rows("Functions")).map((row) => ({ name: row.name, self: row.Local, total: row.Weight }));
  expect(shown.length).toBeGreaterThan(8);
  expect(shown).toEqual(rows.slice(0, shown.length));
  const csv = (await app.csv()).trim().split("\n");
  expect(csv).toHaveLength(rows.length + 1);
  expect(csv[1]).toContain(`score,indexer,${rows[0]?.self},${rows[0]?.total},`);
  await app.click("Weight");
  await app.after(app.row("serve_queries").click());
  expect((await app.rows("Functions"))[0]?.Weight).toBe(Math.max(...rows.map(({ total }) => total)));
  expect((await app.stack()).at(-1)).toMatch(/^score/);
});

test("two recordings compare as the report subtracts them", async (app) => {
  await app.open(`page=compare&${NO_LEVELS}`, ["small.heft", "run.heft"]);
  await expectTree(app, "--metric live --at peak --base small.heft", "run.heft", "Change");
  await app.click("Swap");
  await app.choose("Metric", "allocated");
  await expectTree(app, "--metric allocated --base run.heft", "small.heft", "Change");
});

test("two moments compare, and the flame graph is coloured by growth", async (app) => {
  const peak = Math.floor(report("--metric live --at peak").at_seconds * 1000);
  await app.open(`page=compare&hideSystem=1&${NO_LEVELS}`);
  const setMoment = async (side: string, moment: string): Promise<void> => {
    await app.page.getByLabel(`${side}: moment`).fill(moment);
    await app.press("Enter");
  };
  /** How much redder than blue the first frame is. */
  const warmth = (): Promise<number> =>
    app.page.getByRole("img", { name: "Flame graph" }).evaluate((canvas: HTMLCanvasElement) => {
      const [red = 0, , blue = 0] = canvas.getContext("2d")?.getImageData(200, 22, 1, 1).data ?? [];
      return red - blue;
    });
  await setMoment("Before", "1ms");
  await setMoment("After", `${peak}ms`);
  await expectTree(app, `--metric live --hide-system --base 1ms --at ${peak}ms`, undefined, "Change");
  await app.click("Flame");
  expect(await warmth()).toBeGreaterThan(40);
  await app.click("Swap");
  expect(await warmth()).toBeLessThan(-40);
  await setMoment("After", "99s");
  await app.page.getByText("past the end of the recording").first().waitFor();
});

async function names(app: App): Promise<string[]> {
  return (await app.rows("Call tree")).map(({ name }) => name);
}

test("the Library Filter on libc spares what starts a program, so memset goes to its caller", async (app) => {
  const file = recorded("web/tests/cases.c", "mappings");
  await app.open("tab=functions&metric=faults&cutLibraries=libc.so.6", [file]);
  const [expected, rows] = [report("--metric faults", file), await app.rows("Functions")];
  for (const name of ["fill_table", "touch_stack"]) {
    expect(rows.find((row) => row.name === name)?.Local).toBe(totalOf(expected, name));
  }
  expect(rows.filter(({ Library, Local }) => Library === "libc.so.6" && Local !== 0)).toEqual([]);
});

test("Hide System Libraries keeps a program that lies under /usr/lib", async (app) => {
  run(folder, HEFT, "record", "--only", "heap", "-o", "cc.heft", "cc", "-c", resolve("../workloads/storm.c"));
  await app.open("tab=functions&metric=allocated&hideSystem=1", ["cc.heft"]);
  const libraries = (await app.rows("Functions")).map(({ Library }) => Library);
  expect([libraries.includes("cc1"), libraries.includes("libc.so.6")]).toEqual([true, false]);
});

test("the heaviest stack keeps to the rows that are shown, and the Input Filter to frames", async (app) => {
  const file = recorded("workloads/fault_kinds.c");
  await app.open("tab=call-tree&leastCount=1001", [file]);
  const counts = (await app.csv()).trim().split("\n").slice(1);
  for (const name of await app.texts("aside .stack .symbol")) expect(counts.join()).toContain(name);
  expect((await app.texts("aside .stack .symbol")).length).toBeGreaterThan(2);
  await app.show("tab=call-tree&metric=faults&keyword=fill");
  expect(await app.total()).toBe(report("--metric faults --focus (?i)fill", file).total);

  await app.show("tab=statistics&kinds=huge-page");
  const huge = report("--metric faults --kind huge-page", file).total;
  expect((await app.rows("Statistics"))[0]?.Count ?? 0).toBe(huge);
});

test("after Invert, a right click in the flame graph goes outwards", async (app) => {
  await app.open("tab=call-tree&flame=1&metric=allocated&hideSystem=1");
  const click = async (row: number, button: "left" | "right"): Promise<void> =>
    app.after(app.page.mouse.click(...(await flamePoint(app.page, row, 0.01)), { button }));
  for (const row of [1, 2, 4]) await click(row, "left");
  await app.press("i");
  const depths = [];
  for (let step = 0; step < 2; step++) {
    await click(5, "right");
    depths.push(app.field("inside").split("_").filter(Boolean).length);
  }
  expect(depths).toEqual([1, 0]);
});

test("open rows stay open through another tab and other options", async (app) => {
  await app.open("tab=call-tree&metric=allocated&hideSystem=1");
  expect(await names(app)).not.toContain("build_skip_list");
  await app.after(app.row("merge_shards").getByLabel("Open").click());
  const steps = [() => app.press("]").then(() => app.press("[")), () => app.press("h"), () => app.option("Thread")];
  for (const step of steps) {
    await step();
    expect(await names(app)).toContain("build_skip_list");
  }
});

test("a function's callers and callees add up as the report's stacks do", async (app) => {
  await app.open("tab=functions&metric=allocated&symbol=tokenize");
  const stacks = report("--metric allocated --by stack --top 0").rows;
  const through = (call: string): number =>
    stacks.reduce((sum, { name, self }) => sum + (`;${name};`.includes(`;${call};`) ? self : 0), 0);
  const [callers, callees] = [await app.rows("Callers"), await app.rows("Callees")];
  expect(callers.map(({ name }) => name)).toEqual(["index_shard", "serve_queries"]);
  expect(callees.length).toBeGreaterThan(0);
  for (const { name, Weight } of callers) expect(Weight).toBe(through(`${name};tokenize`));
  for (const { name, Weight } of callees) expect(Weight).toBe(through(`tokenize;${name}`));
});

test("two builds with two names are one tree, and the last two recordings are compared", async (app) => {
  for (const [name, options] of Object.entries({ regress_old: [], regress_new: ["--cfg", "regressed"] })) {
    run(folder, "rustc", "-O", "-g", ...options, "-o", name, resolve("../workloads/regress.rs"));
    run(folder, HEFT, "record", "--only", "heap", "-o", `${name}.heft`, `./${name}`);
  }
  await app.open("page=compare", ["small.heft", "regress_old.heft", "regress_new.heft"]);
  const tops = (await app.rows("Call tree")).filter(({ depth }) => depth < 2);
  expect(tops.map(({ name, Change }) => [name, Change])).toEqual([
    ["regress_new", 48_000_000],
    ["regress_new", 48_000_000],
  ]);
  await app.tab("Top Functions");
  expect((await app.rows("Functions"))[0]).toMatchObject({ name: "regress::parse_record", Local: 48_000_000 });
});
