// The app in a browser, as a test sees it, and `heft report` to compare it with.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, test as base, expect, inject, type TestContext } from "vitest";
import { launch, settle } from "./browser";
import { build, HEFT, run, type Server, serve } from "./heft";

export const folder = inject("folder");

export interface Report {
  total: number;
  lost: number;
  at_seconds: number;
  rows: { name: string; self: number; total: number }[];
}

/** `options` are split at spaces. */
export function reportText(options: string, file = "run.heft"): string {
  return run(folder, HEFT, "report", file, ...options.split(" "));
}

export function report<Answer = Report>(options: string, file?: string): Answer {
  return JSON.parse(reportText(`${options} --format json`, file));
}

export function explain<Answer>(words: string): Answer {
  return JSON.parse(run(folder, HEFT, "explain", ...words.split(" "), "--format", "json"));
}

/** Records a program that `build` builds, unless that has been done. `options` are split at spaces. */
export function recorded(source: string, argument = "", options = "-q"): string {
  const program = build(folder, source);
  const file = `${program.slice(2)}${argument}.heft`;
  if (!existsSync(join(folder, file))) {
    run(folder, HEFT, "record", ...options.split(" "), "-o", file, program, ...(argument ? [argument] : []));
  }
  return file;
}

export function skip(context: TestContext, reason: string): never {
  if (process.env.CI) throw new Error(`cannot skip in CI: ${reason}`);
  console.warn(`SKIPPED: ${reason}`);
  return context.skip(reason);
}

/** A row of a table: its cells by their column's title, with figures exact. */
export type Row = Record<string, string | number> & { name: string; depth: number };

export class App {
  readonly servers: Server[] = [];

  constructor(readonly page: Page) {}

  /** Another view of what is open, from a fresh page. */
  async show(fragment: string): Promise<void> {
    await this.page.goto(`${this.servers.at(-1)?.url}#${fragment}`);
    await this.after(this.page.reload());
  }

  async open(fragment = "", files = ["run.heft"], program?: string, user?: number): Promise<void> {
    const server = await serve(folder, files, program, user);
    this.servers.push(server);
    await this.page.goto(`${server.url}#${fragment}`);
    await settle(this.page);
  }

  async after(action: Promise<unknown>): Promise<void> {
    await action;
    await settle(this.page);
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  click(name: string | RegExp): Promise<void> {
    return this.after(this.button(name).click());
  }

  press(key: string): Promise<void> {
    return this.after(this.page.keyboard.press(key));
  }

  tab(name: string): Promise<void> {
    return this.after(this.page.getByRole("tab", { name }).click());
  }

  choose(label: string, value: string): Promise<void> {
    return this.after(this.page.getByRole("combobox", { name: label, exact: true }).selectOption(value));
  }

  /** Flips a switch of the Options menu. */
  async option(name: string): Promise<void> {
    await this.click("Options");
    await this.page.getByRole("switch", { name }).click();
    await this.press("Escape");
  }

  row(name: string): Locator {
    return this.page
      .getByRole("row")
      .filter({ has: this.page.getByText(name, { exact: true }) })
      .first();
  }

  /** Those on the screen. */
  rows(table: string): Promise<Row[]> {
    return this.page.getByRole("grid", { name: table }).evaluate((grid) => {
      const titles = [...grid.querySelectorAll("th")].map((heading) => heading.textContent);
      return [...grid.querySelectorAll("tbody tr")].map((row) => {
        const cells = [...row.querySelectorAll("td")].map(({ dataset: { exact }, textContent }, column) => [
          titles[column],
          exact === undefined ? textContent : Number(exact),
        ]);
        const symbol = row.querySelector<HTMLElement>(".symbol");
        const depth = Number(row.querySelector<HTMLElement>("[data-depth]")?.dataset.depth ?? 0);
        return { ...Object.fromEntries(cells), name: symbol?.title || symbol?.textContent, depth };
      });
    });
  }

  async exact(selector: string): Promise<number> {
    return Number(await this.page.locator(`${selector} [data-exact]`).getAttribute("data-exact"));
  }

  figures(selector: string): Promise<number[]> {
    return this.page
      .locator(selector)
      .evaluateAll((all) => all.map((one) => Number((one as HTMLElement).dataset.exact)));
  }

  texts(selector: string): Promise<string[]> {
    return this.page.locator(selector).allTextContents();
  }

  async pick(...names: string[]): Promise<void> {
    const [picker] = await Promise.all([this.page.waitForEvent("filechooser"), this.button("Open files").click()]);
    await picker.setFiles(names.map((name) => join(folder, name)));
  }

  opened(): Promise<void> {
    return this.after(this.page.getByRole("region", { name: "Timeline" }).waitFor());
  }

  /** What the call tree, the flame graph or the functions add up to. */
  total(): Promise<number> {
    return this.exact(".footer");
  }

  /** The text of each frame. */
  stack(name = "Heaviest Stack Trace"): Promise<string[]> {
    return this.page.getByRole("list", { name }).getByRole("listitem").allTextContents();
  }

  async tooltip(): Promise<string> {
    return (await this.page.getByRole("tooltip").allTextContents()).join();
  }

  field(name: string): string {
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get(name) ?? "";
  }

  /** The selected time, as options of `heft report`. */
  selectedTime(): string {
    const [from, to] = this.field("range").split("_");
    return `--from ${from}ns --to ${to}ns`;
  }

  async csv(): Promise<string> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.page.getByText("CSV").click()]);
    return readFileSync(await download.path(), "utf8");
  }
}

let browser: Browser | undefined;
afterAll(() => browser?.close());

/** A test with a page of its own, which must raise no error and ask no other server for anything. */
export function test(name: string, body: (app: App, context: TestContext) => Promise<void>): void {
  base(name, async (context) => {
    if (inject("whyNot")) skip(context, inject("whyNot"));
    browser ??= await launch();
    const permissions = ["clipboard-read", "clipboard-write"];
    const app = new App(await browser.newPage({ viewport: { width: 1500, height: 1300 }, permissions }));
    const problems: string[] = [];
    app.page.on("pageerror", (error) => problems.push(`${error.stack}`));
    app.page.on("console", (message) => /Content Security/.test(message.text()) && problems.push(message.text()));
    app.page.on("request", (it) => app.servers.some(({ url }) => it.url().startsWith(url)) || problems.push(it.url()));
    try {
      await body(app, context);
      expect(problems).toEqual([]);
    } finally {
      await app.page.close();
      for (const server of app.servers) server.process.kill();
    }
  });
}

export interface Statistics {
  name: string;
  level: string;
  pid?: number;
  tid?: number;
  count: number;
  total: number;
  min: number;
  avg: number;
  max: number;
  children: Statistics[];
}

export interface Fault {
  start: number;
  duration: number;
  pid: number;
  file: string;
  tid: number;
  thread: string;
  kind: string;
  address: number;
  size: number;
}

export function faults(options = "--top 0", file?: string): Fault[] {
  return report<{ events: Fault[] }>(`--events ${options}`, file).events;
}

/** The pid and tid of a thread of the indexer. */
export function threadNamed(name: string): { pid: number; tid: number } {
  for (const { pid, children } of report<Statistics>("--stats thread").children) {
    const tid = children.find((thread) => thread.name.startsWith(`${name} (`))?.tid;
    if (pid && tid) return { pid, tid };
  }
  throw new Error(`the recording has no thread ${name}`);
}
