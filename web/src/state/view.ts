// The view: all that reload and Back bring back. It lives in the URL's fragment, with a signal for each field.

import { batch, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { type Field, flag, number, numbers, text, texts, times } from "./fields";

const FIELDS = {
  page: text,
  recording: number,
  tab: text,
  kinds: texts,

  zoom: times,
  openLanes: texts,
  /** The selection: its time, its processes and threads, and the lanes at the two edges of its box. */
  range: times,
  pids: numbers,
  tids: numbers,
  box: texts,

  byThread: flag,
  statisticsOrder: text,
  /** The row of the statistics that led to the events. */
  underName: text,
  underKind: text,
  underProcess: number,
  underThread: number,
  eventsOrder: text,
  event: number,
  area: number,

  metric: text,
  blocks: flag,
  /** A word such as `peak`, or a time. */
  at: text,
  whose: text,
  /** A function and some of its callers, which every stack must pass through. */
  through: texts,
  hiddenLevels: texts,
  invert: flag,
  hideSystem: flag,
  showInterpreter: flag,
  cutSymbols: texts,
  cutLibraries: texts,
  keyword: text,
  leastCount: number,
  greatestCount: number,
  node: number,
  flame: flag,
  /** The frames of the flame graph that were zoomed into, in order. */
  inside: numbers,
  functionsOrder: text,
  symbol: text,
  finding: text,
  callers: number,

  base: number,
  beforeAt: text,
  afterAt: text,
};

export type View = { [Name in keyof typeof FIELDS]: ReturnType<(typeof FIELDS)[Name]["read"]> };

const fields = Object.entries(FIELDS) as [keyof View, Field<unknown>][];
const signals = Object.fromEntries(fields.map(([name, field]) => [name, signal(field.read([]))])) as Record<
  keyof View,
  Signal<unknown>
>;

export const view = signals as { [Name in keyof View]: ReadonlySignal<View[Name]> };

export const DEFAULT_VIEW = Object.fromEntries(fields.map(([name, field]) => [name, field.read([])])) as View;

/** Browsers limit how often the URL may change, and a zoom changes the view on every frame. */
const AMEND_DELAY = 150;
let pendingAmendment: number | undefined;

function apply(change: Partial<View>): void {
  batch(() => {
    for (const [name, field] of fields.filter(([name]) => name in change)) {
      const [wanted, present] = [change[name], signals[name].peek()].map((it) => JSON.stringify(field.write(it)));
      if (wanted !== present) signals[name].value = change[name];
    }
  });
}

function fragment(): string {
  const pairs = fields.flatMap(([name, field]) => field.write(signals[name].peek()).map((value) => [name, value]));
  return `#${new URLSearchParams(pairs)}`;
}

function saveAmendment(): void {
  if (pendingAmendment === undefined) return;
  clearTimeout(pendingAmendment);
  pendingAmendment = undefined;
  history.replaceState(null, "", fragment());
}

/** A step that Back undoes. */
export function go(change: Partial<View>): void {
  saveAmendment();
  const before = fragment();
  apply(change);
  if (fragment() !== before) history.pushState(null, "", fragment());
}

/** A small change, such as one notch of a zoom or one letter, which becomes part of the current step. */
export function amend(change: Partial<View>): void {
  apply(change);
  pendingAmendment ??= window.setTimeout(saveAmendment, AMEND_DELAY);
}

export function followUrl(): void {
  function read(): void {
    const parameters = new URLSearchParams(location.hash.slice(1));
    apply(Object.fromEntries(fields.map(([name, field]) => [name, field.read(parameters.getAll(name))])));
  }
  read();
  addEventListener("popstate", read);
  addEventListener("beforeunload", saveAmendment);
}

export function toggled<Item>(items: Item[], item: Item): Item[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}
