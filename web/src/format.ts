// Figures, names and messages as text. Figures are spelled as `heft report` spells them, and
// crates/report/src/shared_cases.json tests both.

import type { Unit } from "./api/types";
import { inOwnWords } from "./wording";

const TIME_UNITS = [
  ["ns", 1],
  ["µs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
] as const;

/** Rounds an exact half to the even digit, as Rust does. `toFixed` alone would round it up. */
function fixed(value: number, decimals: number): string {
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  return (isHalf ? (2 * Math.round((value * 10 ** decimals) / 2)) / 10 ** decimals : value).toFixed(decimals);
}

export function bytes(value: number): string {
  let [scaled, power] = [value, 0];
  // From 1023.95 on, one decimal would show 1024.0.
  for (; Math.abs(scaled) >= 1023.95; power++) scaled /= 1024;
  return power === 0 ? `${value} B` : `${fixed(scaled, 1)} ${"KMGTPE"[power - 1]}iB`;
}

export function count(value: number): string {
  return `${value}`.replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** To three figures. */
export function duration(nanoseconds: number): string {
  const [unit, size] = TIME_UNITS.find(([, size]) => Math.abs(nanoseconds) < 999.5 * size) ?? TIME_UNITS[3];
  const scaled = Math.abs(nanoseconds / size);
  const decimals = size === 1 ? 0 : Number(scaled < 9.995) + Number(scaled < 99.95);
  return `${fixed(nanoseconds / size, decimals)} ${unit}`;
}

/** A time since the start, with enough decimals to tell it from one that is `step` later. */
export function instant(nanoseconds: number, step = 1e6): string {
  const decimals = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(Math.max(step, 1)) + 1e-9)));
  return `${(nanoseconds / 1e9).toFixed(decimals)} s`;
}

export function stretch(from: number, to: number, step = (to - from) / 10): string {
  return `${instant(from, step).slice(0, -2)} – ${instant(to, step)}`;
}

export function figure(value: number, unit: Unit): string {
  return { bytes, count, nanoseconds: duration }[unit](value);
}

export function percent(value: number | null): string {
  return value === null ? "" : `${fixed(value, 1)}%`.replace("-", "−");
}

export function signed(value: number, text: string): string {
  return value > 0 ? `+${text}` : text.replace("-", "−");
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Replaces the arguments of templates that are nested more than `kept` deep. */
function collapse(name: string, kept: number): string {
  // For each open bracket, whether it holds arguments. The other kind is Rust's `<Type as Trait>`.
  const open: boolean[] = [];
  let [short, depth, previous] = ["", 0, ""];
  for (const [token] of name.matchAll(/operator(?:<=>|<<|>>|->|[<>])|[-=]>|./gsu)) {
    const wasShown = depth <= kept;
    if (token === "<") open.push(/[\p{L}\p{N}_:)\]]$/u.test(previous));
    if (token === "<" && open.at(-1)) depth++;
    if (token === ">" && open.pop()) depth--;
    if (depth <= kept) short += token;
    else if (wasShown) short += "<…";
    previous = token;
  }
  return depth === 0 ? short : name;
}

/** Drops template arguments, from the innermost out, until the name has at most `room` letters or none are left. */
export function shortName(name: string, room: number): string {
  let short = name;
  for (let kept = 2; kept >= 0 && [...short].length > room; kept--) short = collapse(name, kept);
  return short;
}

/** The server's messages are written for a terminal, in lower case. The product's name stays so. */
export function sentence(original: string): string {
  const message = inOwnWords(original);
  const text = /^(heft|\S*[./]\S)/.test(message) ? message : message.charAt(0).toUpperCase() + message.slice(1);
  return /[.…?]$/.test(text) ? text : `${text}.`;
}
