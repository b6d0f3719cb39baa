// Makes the recordings that the browser tests share.

import { rmSync } from "node:fs";
import type { TestProject } from "vitest/node";
import { findChromium } from "./browser";
import { folderWithIndexer, HEFT, MARKUP_NAME, run } from "./heft";

declare module "vitest" {
  interface ProvidedContext {
    folder: string;
    /** Why the browser tests cannot run here, or empty. */
    whyNot: string;
  }
}

export default function setup({ provide }: TestProject): () => void {
  const folder = folderWithIndexer();
  run(folder, HEFT, "record", "-o", "run.heft", "--", "./indexer", "2", MARKUP_NAME);
  run(folder, HEFT, "record", "-o", "small.heft", "--only", "heap", "--sample=16K", "--", "./indexer", "1");
  let whyNot = findChromium() ? "" : "Chromium is not installed";
  try {
    run(folder, HEFT, "report", "run.heft", "--stats");
  } catch (error) {
    whyNot = `${error}`;
  }
  provide("folder", folder);
  provide("whyNot", whyNot);
  return () => rmSync(folder, { recursive: true });
}
