// The JSON of `heft explain`, as far as the page shows it.

import type { Unit } from "./types";

export interface Place {
  name: string;
  file?: string | null;
  line?: number | null;
  library?: string | null;
}

export interface Site extends Place {
  /** The nearest first. What is no function has none. */
  callers?: Place[];
}

export interface Caveats {
  warnings: string[];
  notes: string[];
  gaps?: { id: string; problem: string; remedy: string }[];
}

export interface Pages {
  bytes: number;
  shared: number;
  huge: number;
  swapped: number;
  requested?: number | null;
}

export interface Ledger extends Caveats {
  answered: boolean;
  headline: string;
  text: string[];
  rss: number;
  ledger: (Pages & { name: string; label: string; percent: number; sites: (Site & Pages)[] })[];
}

export interface Growth extends Caveats {
  text: string;
  growing: (Site & {
    evidence: "strong" | "moderate" | "weak";
    bytes_per_second: number;
    levels: number[];
    text: string;
  })[];
  settled: (Site & { bytes: number; text: string })[];
}

export interface Churn extends Caveats {
  text: string;
  short_lived: (Site & { blocks: number; text: string })[] | null;
  chains: (Site & { avoidable_allocations: number; text: string })[] | null;
  refaults: (Site & { faults: number; text: string })[] | null;
}

export interface Owners extends Caveats {
  unit: Unit;
  total: number;
  rows: { name: string; self: number; total: number }[];
}

export interface Explanations {
  rss: Ledger;
  growth: Growth;
  churn: Churn;
  owners: Owners;
}
