// The part of the recording that the tabs describe.

import type { Recording, Scope } from "../api/types";
import { type View, view } from "./view";

export const NO_SELECTION: Partial<View> = { range: undefined, pids: [], tids: [], box: [] };

/** Forgets the row of the statistics that the events are narrowed to. */
export const ALL_EVENTS: Partial<View> = {
  underName: "",
  underKind: "",
  underProcess: undefined,
  underThread: undefined,
};

/** Forgets all that means something in only one recording. */
export const NO_TRACES: Partial<View> = {
  ...NO_SELECTION,
  ...ALL_EVENTS,
  zoom: undefined,
  openLanes: [],
  event: undefined,
  area: undefined,
  node: undefined,
  inside: [],
  at: "",
};

export function selectedScope(recording: Recording): Scope {
  const [from, to] = view.range.value ?? [];
  return { recording: recording.id, from, to, pids: view.pids.value, tids: view.tids.value, kinds: view.kinds.value };
}
