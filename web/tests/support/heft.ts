// Running heft: recording, reporting and serving.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse, resolve } from "node:path";
import { createInterface } from "node:readline";

/** npm runs every script in `web/`. */
export const HEFT = process.env.HEFT ?? resolve(process.env.CARGO_TARGET_DIR ?? "../target", "debug/heft");

export function run(folder: string, program: string, ...words: string[]): string {
  return execFileSync(program, words, { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30 });
}

/** A new temporary folder that holds the program `indexer`. */
export function folderWithIndexer(): string {
  const folder = mkdtempSync(join(tmpdir(), "heft-web-"));
  run(folder, "g++", "-std=c++17", "-O1", "-g", "-pthread", "-o", "indexer", resolve("tests/indexer.cpp"));
  return folder;
}

export interface Server {
  url: string;
  process: ChildProcess;
}

export async function serve(folder: string, files: string[], program = HEFT, user?: number): Promise<Server> {
  const process = spawn(program, ["ui", "--no-open", ...files], { cwd: folder, uid: user, gid: user });
  for await (const url of createInterface({ input: process.stdout })) return { url, process };
  throw new Error(`heft ui ended without an address: ${process.stderr.read()}`);
}

/** A thread's name that a page could take for markup, and a spreadsheet for a formula. */
export const MARKUP_NAME = '=<b id="x">,';

/** Builds a program from a path below the repository's root, unless it is built, and returns how to run it. */
export function build(folder: string, source: string): string {
  const { name, ext } = parse(source);
  if (!existsSync(join(folder, name))) {
    run(folder, ext === ".c" ? "cc" : "g++", "-O2", "-g", "-pthread", "-o", name, resolve("..", source));
  }
  return `./${name}`;
}
