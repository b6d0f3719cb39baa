// The record page. Its default may be the whole system, so each test names its own target before it records.

import { spawn, spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { type App, folder, report, skip, test } from "./support/app";
import { HEFT, run } from "./support/heft";

const NOBODY = 65534;

async function line(app: App): Promise<string> {
  return (await app.page.locator(".line").textContent()) ?? "";
}

function fill(app: App, label: string, text: string): Promise<void> {
  return app.after(app.page.getByLabel(label, { exact: true }).fill(text));
}

async function prepare(app: App, command: string, output: string): Promise<void> {
  await app.open("", []);
  await app.click("Launch a command");
  await fill(app, "Command", command);
  await fill(app, "Output file", output);
}

async function record(app: App): Promise<void> {
  expect(await line(app)).toMatch(/ (-- \S|-p \d)/);
  await app.page.getByRole("main").getByRole("button", { name: "Record", exact: true }).click();
}

async function expectOpen(app: App, file: string): Promise<void> {
  await app.after(app.page.getByRole("region", { name: "Timeline" }).waitFor());
  expect(await app.page.title()).toBe(`${file} – heft`);
  expect(await app.exact('[data-lane="faults"]')).toBe(report("--metric faults", file).total);
}

test("the whole system is the default where it is permitted, without the heap", async (app, context) => {
  if (process.getuid?.() !== 0) skip(context, "it needs root");
  await app.open("", []);
  expect(await line(app)).toBe(
    "heft record --only faults --max-depth 8192 --buffer 64M --duration 30s -o run-2.heft --all",
  );
  expect(await app.page.getByRole("switch", { name: "Heap" }).isDisabled()).toBe(true);
  await app.page.getByText("The heap of the whole system cannot be recorded").waitFor();
});

test("a missing permission is explained", async (app, context) => {
  if (process.getuid?.() !== 0) skip(context, "it needs root");
  chmodSync(folder, 0o755);
  copyFileSync(HEFT, join(folder, "heft"));
  await app.open("", [], join(folder, "heft"), NOBODY);
  expect(await app.button("Whole system").isDisabled()).toBe(true);
  expect(await app.page.locator(".notice").textContent()).toMatch(/cannot be recorded.*sudo/s);
  await fill(app, "Command", "./indexer");
  await record(app);
  expect(await app.page.getByRole("alert").textContent()).toContain("Permission denied");

  mkdirSync(join(folder, "everyones"));
  chmodSync(join(folder, "everyones"), 0o777);
  await fill(app, "Command", "ls");
  await fill(app, "Output file", "everyones/unprivileged.heft");
  await record(app);
  await app.opened();
  expect(await app.exact('[data-lane="heap"]')).toBe(
    report("--metric live --at peak", "everyones/unprivileged.heft").total,
  );
  await app.page.getByRole("region", { name: "Peak heap" }).waitFor();
});

test("the trace command follows the settings, is quoted for a shell, and can be copied", async (app) => {
  await prepare(app, `echo "it's" '$HOME; x'`, "my run.heft");
  await app.click("Sampled");
  await app.page.getByRole("switch", { name: "Page Fault Record" }).click();
  await fill(app, "Max Unwind Level", "12");
  await fill(app, "Duration", "90s");
  const slider = app.page.getByRole("slider", { name: "Buffer size" });
  await app.after(slider.press("Home"));
  expect(await line(app)).toContain("--buffer 4M");
  await app.after(slider.press("End"));
  await app.click("Copy");
  const copied = await app.page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toBe(await line(app));
  expect(run(folder, "sh", "-c", `printf '%s|' ${copied}`)).toBe(
    "heft|record|--only|heap|--sample=512K|--max-depth|12|--buffer|512M|--duration|90s|-o|my run.heft|--|echo|it's|$HOME; x|",
  );
  await fill(app, "Duration", "soon");
  expect(await line(app)).toContain("The duration is wrong");
});

test("Record runs a command and opens the result by itself", async (app) => {
  await prepare(app, "./indexer 1", "page.heft");
  await record(app);
  await expectOpen(app, "page.heft");
  expect(await app.exact('[data-lane="heap"]')).toBe(report("--metric live --at peak", "page.heft").total);
});

test("a recording shows its elapsed time, survives a reload, and stops early", async (app) => {
  await prepare(app, "sh -c 'echo started; exec sleep 600'", "stopped.heft");
  await record(app);
  await app.page.locator(".log", { hasText: "started" }).waitFor();
  const earlier = await app.page.getByRole("timer").textContent();
  await app.page.reload();
  await expect.poll(() => app.page.getByRole("timer").textContent()).not.toBe(earlier);
  await app.button("Stop").click();
  await expectOpen(app, "stopped.heft");
});

test("when the time is up the result opens, though the command runs on", async (app) => {
  await prepare(app, "sleep 600", "timed.heft");
  await fill(app, "Duration", "300ms");
  await record(app);
  await expectOpen(app, "timed.heft");
});

test("a running process is picked from a list", async (app) => {
  const own = spawn("sleep", ["600.125"]);
  try {
    await app.open("", []);
    await app.click("Running process");
    await fill(app, "Search processes", `${own.pid} sleep sleep 600.125`);
    expect(await app.rows("Processes")).toMatchObject([{ PID: own.pid, Name: "sleep" }]);
    await app.after(app.row("sleep 600.125").click());
    await fill(app, "Duration", "300ms");
    await fill(app, "Output file", "picked.heft");
    expect(await line(app)).toMatch(new RegExp(`^heft record --max-depth .* -p ${own.pid}$`));
    await record(app);
    await expectOpen(app, "picked.heft");
    await app.page.getByRole("button", { name: /Exact heap/ }).waitFor();
  } finally {
    own.kill();
  }
});

test("a file is not overwritten unasked", async (app) => {
  writeFileSync(join(folder, "precious.heft"), "precious");
  await prepare(app, "true", "precious.heft");
  await record(app);
  await app.click("Cancel");
  expect(readFileSync(join(folder, "precious.heft"), "utf8")).toBe("precious");
  await record(app);
  await app.button("Overwrite").click();
  await expectOpen(app, "precious.heft");
});

test("a failure is explained in heft's words, and leaves no file", async (app) => {
  await prepare(app, "./missing", "failed.heft");
  await record(app);
  await app.page.getByText("The recording failed").waitFor();
  expect(await app.page.locator(".log").textContent()).toContain("./missing");
  expect(existsSync(join(folder, "failed.heft"))).toBe(false);
});

function isRunning(command: string): boolean {
  return spawnSync("sh", ["-c", "cat /proc/[0-9]*/cmdline"]).stdout.includes(`${command.replace(" ", "\0")}\0`);
}

test("Stop ends all that a script has started", async (app) => {
  const sleep = `sleep 600.${process.pid}`;
  await prepare(app, `bash -c '${sleep}; true'`, "script.heft");
  await record(app);
  await expect.poll(() => isRunning(sleep)).toBe(true);
  await app.button("Stop").click();
  await expectOpen(app, "script.heft");
  expect(isRunning(sleep)).toBe(false);
});

test("a command that ignores signals can be killed, and the result says that it was", async (app) => {
  await prepare(app, "sh -c 'trap \"\" INT TERM; echo started; sleep 600; true'", "deaf.heft");
  await record(app);
  await app.page.locator(".log", { hasText: "started" }).waitFor();
  for (const name of ["Stop", "Terminate", "Kill"]) await app.button(name).click();
  await expectOpen(app, "deaf.heft");
  await app.page.locator(".badge.doubtful", { hasText: "Killed by SIGKILL" }).waitFor();
});

test("a reload shows the running job, a failed poll is made again, and a lacking heap is said", async (app) => {
  writeFileSync(join(folder, "idle.c"), "#include <unistd.h>\nint main(void) { pause(); }\n");
  run(folder, "cc", "-static", "-o", "idle", "idle.c");
  await app.open("", []);
  await app.click("Running process");
  const own = spawn(join(folder, "idle"));
  try {
    await fill(app, "Search processes", `${own.pid} idle`);
    expect(await app.rows("Processes")).toEqual([]);
    await app.click("Refresh");
    await app.after(app.row("idle").click());
    await app.after(app.page.getByRole("switch", { name: "Also its running children" }).click());
    await fill(app, "Output file", "idle.heft");
    const started = await line(app);
    expect(started).toMatch(new RegExp(` --children -p ${own.pid}$`));
    await app.page.getByRole("main").getByRole("button", { name: "Record", exact: true }).dblclick();
    await app.page.getByRole("timer").waitFor();
    expect(await app.page.getByRole("alert").count()).toBe(0);
    await app.after(app.page.reload());
    await expect.poll(() => line(app)).toBe(started);

    await app.page.route("**/api/record-status", (route) => route.abort(), { times: 1 });
    await app.page.getByText("Asking again").waitFor();
    await app.page.getByText("Asking again").waitFor({ state: "detached" });
    await app.button("Stop").click();
    await app.page.locator(".badge.doubtful", { hasText: "No heap" }).waitFor();
  } finally {
    own.kill();
  }
});

test("the heap's options reach the command line", async (app) => {
  await prepare(app, "true", "options.heft");
  await fill(app, "Pool functions", "get(arena, size), put(arena, block)");
  expect(await line(app)).toContain("--hook 'get(arena, size)' --hook 'put(arena, block)'");
  await fill(app, "Pool functions", "get");
  expect(await line(app)).toContain("with its arguments");
  await app.after(app.page.getByRole("switch", { name: "Patch linked-in allocators" }).click());
  expect(await line(app)).toMatch(/^heft record --no-patch --max-depth/);
  await app.after(app.page.getByRole("switch", { name: "Python's small objects" }).click());
  expect(await line(app)).toContain("record --python-objects --no-patch");
  await app.after(app.page.getByRole("switch", { name: "Python's frames" }).click());
  expect(await line(app)).toContain("record --no-python --no-patch");
  await app.after(app.page.getByRole("switch", { name: "Scan at the end" }).click());
  await fill(app, "Also scan at", "1s, 2m");
  expect(await line(app)).toContain(" --scan --scan-at 1s,2m ");
  await app.click("Sampled");
  expect(await line(app)).not.toContain("--scan");
});
