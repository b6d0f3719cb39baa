import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { LaneHeading } from "../src/api/types";
import { bytes, count, duration, instant, sentence, shortName } from "../src/format";
import { times } from "../src/state/fields";
import { layOut, membersOf } from "../src/timeline/lanes";
import { panned, ticks, timeAt, zoomed } from "../src/timeline/viewport";
import { parseCount, parseTime } from "../src/typed";

/** The terminal's code is tested with this table too. Sizes are read only there. */
const CASES: Record<"bytes" | "count" | "duration", [number, string][]> &
  Record<"parseTime" | "parseCount", [string, number | string][]> &
  Record<"shortName", [string, number, string][]> = JSON.parse(
  readFileSync("../crates/report/src/shared_cases.json", "utf8"),
);

test("figures are written as in the terminal", () => {
  expect(CASES.bytes.map(([value]) => [value, bytes(value)])).toEqual(CASES.bytes);
  expect(CASES.count.map(([value]) => [value, count(value)])).toEqual(CASES.count);
  expect(CASES.duration.map(([value]) => [value, duration(value)])).toEqual(CASES.duration);
  expect([instant(1.5e9, 5e8), instant(1234, 1)]).toEqual(["1.5 s", "0.000001234 s"]);
});

test("names are shortened as in the terminal", () => {
  expect(CASES.shortName.map(([name, room]) => [name, room, shortName(name, room)])).toEqual(CASES.shortName);
});

test("typed values are read as in the terminal", () => {
  for (const [cases, parse] of [
    [CASES.parseTime, parseTime],
    [CASES.parseCount, parseCount],
  ] as const) {
    for (const [text, expected] of cases) {
      const wanted =
        typeof expected === "number" ? { value: expected } : { problem: expect.stringContaining(expected) };
      expect(parse(text), text).toEqual(wanted);
    }
  }
});

test("a zoom keeps the time under the pointer, and the view stays inside the recording", () => {
  expect(timeAt(zoomed([0, 1e9], 0.1, 0.3, 1e9), 0.3)).toBe(3e8);
  expect(zoomed([1e8, 9e8], 5, 0.9, 1e9)).toEqual([0, 1e9]);
  expect(panned([1e8, 3e8], -2, 1e9)).toEqual([0, 2e8]);
  expect(ticks([150, 1000], 400)).toEqual({ step: 500, times: [500, 1000] });
});

test("times that make no sense in a URL are ignored", () => {
  expect(["1_5", "5_1", "x", "1"].map((text) => times.read([text]))).toEqual([[1, 5], undefined, undefined, undefined]);
});

test("a box over a thread of one process and the whole of another selects all their threads", () => {
  const lane = (pid?: number, tid?: number, ...children: LaneHeading[]): LaneHeading => ({
    lane: { pid, tid },
    name: "",
    figure: 1,
    peakTime: null,
    children,
  });
  const processes = [1, 2].map((pid) => lane(pid, undefined, lane(pid, pid * 10), lane(pid, pid * 10 + 1)));
  const rows = layOut([["faults", lane(undefined, undefined, ...processes)]], ["faults", "faults.1"], 60);
  expect(membersOf(rows.slice(0, 3))).toEqual({ pids: [], tids: [] });
  expect(membersOf(rows.slice(1, 3))).toEqual({ pids: [1], tids: [] });
  expect(membersOf(rows.slice(3))).toEqual({ pids: [1, 2], tids: [11, 20, 21] });
});

test("no message tells the user of the page to give an option that chooses a view", () => {
  const files = ["report/src/caveats/words.rs", "report/src/caveats/gaps.rs", "report/src/analysis/rss.rs"];
  const sources = [...files, "query/src/error.rs", "model/src/lacks.rs", "record/src/caveats.rs"];
  const code = sources.map((file) => readFileSync(`../crates/${file}`, "utf8").replace(/^\s*\/\/.*/gm, "")).join("");
  const texts = code.replace(/\\\n\s*/g, "").match(/"[^"\n]*"/g) ?? [];
  const option =
    /--(pid|tid|at|from|to|metric|by|born|base|only|sample|buffer|children|no-patch|python-objects|scan)\b|heft (report|explain)/;
  expect(texts.filter((text) => option.test(text)).length).toBeGreaterThan(20);
  expect(texts.map((text) => sentence(text.replace("{}ms", "5ms"))).filter((text) => option.test(text))).toEqual([]);
});
