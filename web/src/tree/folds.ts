// The rows that the user has opened and closed. They outlast a change of tab, of shape and of options.

import { signal } from "@preact/signals";
import type { TreeQuestion, TreeRow, TreeViewQuestion } from "../api/types";

interface Folds {
  /** The recording and the filters under which rows were closed. A closed row could hide the matches of others. */
  filter: string;
  choices: Map<number, boolean>;
  /** By lasting id: the options under which each row was open. */
  opened: Map<number, string>;
}

const folds = signal<Folds>({ filter: "", choices: new Map(), opened: new Map() });

function filterOf({ measured, keyword, path, leastCount, greatestCount }: TreeQuestion): string {
  return JSON.stringify([measured.scope.recording, keyword, path, leastCount, greatestCount]);
}

/** The options that change the path to a row, and so its id. */
function shapeOf({ byProcess, byKind, byThread, hideSystem, metric }: TreeQuestion): string {
  return JSON.stringify([byProcess, byKind && metric.startsWith("fault"), byThread, hideSystem]);
}

function choicesFor(tree: TreeQuestion): [number, boolean][] {
  return [...folds.value.choices].filter(([, isOpen]) => isOpen || folds.value.filter === filterOf(tree));
}

export function foldsOf(tree: TreeQuestion): Pick<TreeViewQuestion, "choices" | "reopened"> {
  const elsewhere = [...folds.value.opened].filter(([, shape]) => shape !== shapeOf(tree));
  return { choices: choicesFor(tree), reopened: elsewhere.map(([id]) => id) };
}

/** Notes that these rows are as their `isOpen` says. */
export function keepFolds(tree: TreeQuestion, rows: TreeRow[]): void {
  const [choices, opened] = [new Map(choicesFor(tree)), new Map(folds.value.opened)];
  for (const { id, lastingId, isOpen } of rows) {
    choices.set(id, Boolean(isOpen));
    if (lastingId !== null && isOpen) opened.set(lastingId, shapeOf(tree));
    else if (lastingId !== null) opened.delete(lastingId);
  }
  folds.value = { filter: filterOf(tree), choices, opened };
}

export function forgetClosedRows(): void {
  folds.value = { ...folds.value, choices: new Map([...folds.value.choices].filter(([, isOpen]) => isOpen)) };
}
