// Python's frames and source.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { folder, report, skip, test } from "./support/app";
import { findProgram } from "./support/browser";
import { HEFT, run } from "./support/heft";

test("a Python program opens on its own line, and the interpreter's frames are folded until asked for", async (app, context) => {
  const python = findProgram("PYTHON", "python3") ?? skip(context, "Python is not installed");
  writeFileSync(join(folder, "job.py"), "def load():\n    return b'x' * 50_000_000\n\n\nkept = load()\n");
  run(folder, HEFT, "record", "-o", "python.heft", python, "job.py");
  await app.open("", ["python.heft"]);
  expect((await app.texts(".finding .symbol"))[0]).toBe("load");
  expect(await app.texts(".listing [aria-current=location]")).toEqual(["47.7 MiB2    return b'x' * 50_000_000"]);

  await app.after(app.page.getByText("Stacks").first().click());
  const frames = async (): Promise<string[]> => await app.texts("aside .stack li:not(.level-frame) .symbol");
  expect(await frames()).toEqual(["<module>", "load"]);
  await app.option("Show the Interpreter's Frames");
  expect(await frames()).toContain("_PyEval_EvalFrameDefault");
  expect(await app.total()).toBe(report("--at peak --focus ^load$ --show-interpreter", "python.heft").total);
});
