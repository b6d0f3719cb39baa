// The source beside the call tree.

import { copyFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import type { Excerpt } from "../src/api/types";
import { type App, folder, report, test } from "./support/app";
import { HEFT, run } from "./support/heft";

function shownLines(app: App): Promise<Excerpt["lines"]> {
  return app.page.locator(".listing li").evaluateAll((rows) =>
    rows.map((row) => {
      const [figures, line, text] = row.querySelectorAll<HTMLElement>(":scope > *");
      const { own, total } = figures?.dataset ?? {};
      return {
        line: Number(line?.textContent),
        self: Number(own),
        total: Number(total),
        text: text?.textContent ?? "",
      };
    }),
  );
}

function reportedLines(options: string, file?: string): Excerpt["lines"] | undefined {
  return report<{ functions: Excerpt[] }>(options, file).functions[0]?.lines;
}

test("the source of the selected function has the report's figures", async (app) => {
  await app.open("tab=functions&metric=allocated&symbol=index_shard");
  expect(await shownLines(app)).toEqual(reportedLines("--metric allocated --source ^index_shard$"));
  await app.open("tab=functions&metric=faults&symbol=index_shard&keyword=tokenize");
  expect(await shownLines(app)).toEqual(reportedLines("--metric faults --source ^index_shard$ --focus tokenize"));
});

test("source stays text, and a file that has changed or gone is called so", async (app) => {
  const [file, note] = [join(folder, "lines.c"), app.page.getByRole("region", { name: "Source" }).getByRole("note")];
  copyFileSync(resolve("../crates/heft/tests/programs/symbols/lines.c"), file);
  utimesSync(file, 1, 1);
  run(folder, "gcc", "-O2", "-g", "-o", "lines", "lines.c");
  run(folder, HEFT, "record", "-o", "lines.heft", "--only", "heap", "./lines");
  const open = (): Promise<void> => app.open("tab=call-tree&metric=allocated", ["lines.heft"]);

  await open();
  const text = "    kept = malloc(100); /* <b>bold?</b> */";
  expect(await shownLines(app)).toContainEqual({ line: 8, self: 300, total: 300, text });
  expect(await note.count()).toBe(0);
  utimesSync(file, 1, new Date(Date.now() + 3_600_000));
  await open();
  expect(await note.textContent()).toContain("newer than the recording");
  rmSync(file);
  await open();
  expect(await note.textContent()).toContain("missing");
  expect(await shownLines(app)).toContainEqual({ line: 9, self: 0, total: 200, text: "" });
});

test("files that are left out are counted", async (app) => {
  const files = Array.from({ length: 10 }, (_, index) => `namesake${index}.c`);
  for (const [index, file] of files.entries()) {
    const main = index === 0 ? "int main(void) {}" : "";
    const setUp = `__attribute__((constructor)) static void set_up(void) { kept = malloc(${index + 1}); }`;
    writeFileSync(join(folder, file), `#include <stdlib.h>\nstatic void *kept;\n${setUp}\n${main}\n`);
  }
  run(folder, "gcc", "-w", "-g", "-o", "namesakes", ...files);
  run(folder, HEFT, "record", "-o", "namesakes.heft", "--only", "heap", "./namesakes");
  await app.open("tab=functions&metric=allocated&symbol=set_up", ["namesakes.heft"]);
  expect((await shownLines(app)).map(({ total }) => total).filter(Boolean)).toEqual([10, 9, 8, 7, 6, 5, 4, 3]);
  const note = app.page.getByRole("region", { name: "Source" }).getByRole("note");
  expect(await note.textContent()).toBe("This name is also in 2 lighter files.");
});
