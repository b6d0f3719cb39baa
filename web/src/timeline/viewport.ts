// The stretch of time on the screen, and moving it about.

import { clamp } from "../clamp";
import type { Times } from "../state/fields";

/** The closest zoom, in nanoseconds. It has room for a few of the quickest faults. */
const SHORTEST = 2000;
const LEAST_TICK_PIXELS = 96;

/** `length` long and starting at `from`, as nearly as a recording of this duration allows. */
export function fitted(from: number, length: number, duration: number): Times {
  const possible = Math.round(Math.min(Math.max(length, SHORTEST), duration));
  const start = Math.round(clamp(from, 0, duration - possible));
  return [start, start + possible];
}

/** The time at `share` of the width stays where it is. A `factor` below 1 zooms in. */
export function zoomed([from, to]: Times, factor: number, share: number, duration: number): Times {
  const length = Math.max((to - from) * factor, SHORTEST);
  return fitted(from + (to - from - length) * share, length, duration);
}

export function panned([from, to]: Times, share: number, duration: number): Times {
  return fitted(from + (to - from) * share, to - from, duration);
}

export function timeAt([from, to]: Times, share: number): number {
  return Math.round(from + (to - from) * share);
}

export function shareOf([from, to]: Times, time: number): number {
  return (time - from) / (to - from);
}

/** Round times, with room for a label between them. */
export function ticks([from, to]: Times, width: number): { step: number; times: number[] } {
  const least = Math.max(1, ((to - from) * LEAST_TICK_PIXELS) / Math.max(width, 1));
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
  const first = Math.ceil(from / step);
  return { step, times: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step) };
}
