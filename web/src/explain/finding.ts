// The finding that is chosen in a list, and the ways from it to its stacks, its source and its time.

import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import type { CallPath, Site as Place } from "../api/report";
import type { Evidence, ExplainQuestion, Frame, Recording, Scope, TreeQuestion } from "../api/types";
import { fileName } from "../format";
import { selectedScope } from "../state/selection";
import { go, view } from "../state/view";
import { isLevel } from "../tree/question";

/** A row of the ledger that is a file, or the rest, has only a name. */
export type Site = Pick<CallPath, "name"> & Partial<CallPath>;

export interface Lead {
  site: Site;
  /** The call tree that shows it. */
  evidence?: Evidence;
  /** The time that the evidence is from, if that is not the selected time. */
  during?: [number, number];
  /** When it is to be seen. A moment starts and ends at one time. */
  times?: [number, number] | null;
}

/** A moment is shown with this share of the recording on each side. */
const AROUND_A_MOMENT = 0.05;

export const chosenLead = signal<Lead | undefined>(undefined);

export function explained(scope: Scope): ExplainQuestion {
  return { scope, hideSystem: view.hideSystem.value };
}

export function where({ file, line, library }: Partial<Place>): string {
  return file ? `${fileName(file)}${line ? `:${line}` : ""}` : library?.startsWith("[") ? "" : (library ?? "");
}

export function sourceOf({ file, line }: Site): Frame["source"] {
  return file ? [file, line ?? 0] : null;
}

/** Keys that stay the same when the findings change their order. Those that look alike are numbered. */
export function keysOf(all: [group: string, site: Site][]): string[] {
  const counts = new Map<string, number>();
  return all.map(([group, { name, file, line, via, callers = [] }]) => {
    const key = [group, name, file, line, via, ...callers.flatMap((it) => [it.name, it.line])].join("|");
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return `${key}|${counts.get(key)}`;
  });
}

/** Tells the side panel and the timeline, for as long as the list is shown. */
export function useChosenLead(lead: Lead | undefined): void {
  useLayoutEffect(() => {
    chosenLead.value = lead;
    return () => {
      chosenLead.value = undefined;
    };
  }, [JSON.stringify([lead?.site, lead?.evidence, lead?.during, lead?.times])]);
}

/** The function, and then its callers. */
export function namesOf({ name, callers = [] }: Site): string[] {
  return [name, ...callers.map((caller) => caller.name)];
}

/** The stacks through a finding's function and its callers. */
export function treeThrough(
  recording: Recording,
  site: Site,
  { at, ...measure }: Evidence,
  during?: [number, number],
): TreeQuestion {
  const scope = { ...selectedScope(recording), ...(during && { from: during[0], to: during[1] }) };
  const measured = { scope, at: isLevel(measure.metric) ? at : "end" } as const;
  return {
    ...measure,
    measured,
    hideSystem: view.hideSystem.value,
    showInterpreter: view.showInterpreter.value,
    throughSymbols: [site.name],
    path: namesOf(site).slice(1),
  };
}

export function showStacks(site: Site, { metric, at, blocks = false, whose }: Evidence): void {
  const unfiltered = { keyword: "", leastCount: undefined, greatestCount: undefined, node: undefined, inside: [] };
  go({ ...unfiltered, tab: "call-tree", metric, blocks, at: `${at}`, whose: whose ?? "", through: namesOf(site) });
}

export function showTimes([from, to]: [number, number], recording: Recording): void {
  const margin = Math.max(1e6, AROUND_A_MOMENT * (to > from ? to - from : recording.duration));
  go({ zoom: [Math.max(0, from - margin), to + margin] });
}
