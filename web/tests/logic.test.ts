import { expect, test } from "vitest";
import type { LaneHeading } from "../src/api/answers";
import { bytes, count, duration, instant, parseTime, shortName } from "../src/format";
import { times } from "../src/state/fields";
import { layOut, membersOf } from "../src/timeline/lanes";
import { panned, ticks, timeAt, zoomed } from "../src/timeline/viewport";

test("figures are spelled as in the terminal", () => {
  expect([0, 1023, 1_048_575, -3 * 2 ** 29].map(bytes)).toEqual(["0 B", "1023 B", "1.0 MiB", "-1.5 GiB"]);
  expect([999, -1000, 5_000_004].map(count)).toEqual(["999", "-1,000", "5,000,004"]);
  expect([999, 1480, 99_949, 999_500, 4e12].map(duration)).toEqual([
    "999 ns",
    "1.48 µs",
    "99.9 µs",
    "1.00 ms",
    "4000 s",
  ]);
  expect([instant(1.5e9, 5e8), instant(1234, 1)]).toEqual(["1.5 s", "0.000001234 s"]);
  expect(["1.5", "200 ms", "2m", "-1", "soon"].map(parseTime)).toEqual([1.5e9, 2e8, 120e9, undefined, undefined]);
  expect(["1.5h", "2d"].map(parseTime)).toEqual([5400e9, 172_800e9]);
});

test("long names lose their template arguments, and nothing else", () => {
  const name = "std::map<int, std::vector<std::pair<int, long> > >::operator<<";
  expect([99, 45, 10].map((room) => shortName(name, room))).toEqual([
    name,
    "std::map<int, std::vector<…> >::operator<<",
    "std::map<…>::operator<<",
  ]);
  expect(shortName("<Vec<T> as Extend<fn() -> T>>::extend", 1)).toBe("<Vec<…> as Extend<…>>::extend");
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
