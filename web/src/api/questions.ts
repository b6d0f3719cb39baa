// What the page asks. `crates/ui/src/api` has the same shapes in Rust. Times are in nanoseconds.

export interface Scope {
  recording: number;
  from?: number;
  to?: number;
  pids?: number[];
  tids?: number[];
  kinds?: string[];
}

export interface Rows {
  first: number;
  count: number;
}

export interface Order {
  sort: string;
  descending: boolean;
}

export type Family = "faults" | "heap" | "rss" | "allocation-rate";

export interface Lane {
  pid?: number;
  tid?: number;
}

/** A row of the statistics. The numbers are places in the recording's tables, and not pids. */
export interface Subject {
  kind?: string;
  process?: number;
  thread?: number;
}

export type When = "peak" | "end" | number;

export interface Side {
  scope: Scope;
  at?: When;
}

export interface TreeQuestion {
  measured: Side;
  base?: Side;
  metric: string;
  blocks?: boolean;
  byProcess?: boolean;
  byKind?: boolean;
  byThread?: boolean;
  invert?: boolean;
  hideSystem?: boolean;
  cutSymbols?: string[];
  cutLibraries?: string[];
  throughSymbols?: string[];
  keyword?: string;
  leastCount?: number;
  greatestCount?: number;
}

export interface RecordSettings {
  target: "system" | "process" | "command";
  pid?: number;
  command: string;
  faults: boolean;
  heap: boolean;
  samplePeriod?: string;
  maxDepth: string;
  output: string;
  bufferMegabytes: number;
  duration: string;
  overwrite?: boolean;
}

export interface ExplainQuestion {
  scope: Scope;
  hideSystem: boolean;
}

type Nothing = Record<string, never>;

export interface Questions {
  overview: Nothing;
  lanes: { scope: Scope; family: Family };
  tracks: { scope: Scope; family: Family; lanes: Lane[]; buckets: number };
  probe: { scope: Scope; lane: Lane };
  statistics: { scope: Scope; byThread: boolean };
  events: { scope: Scope; under: Subject; rows?: Rows } & Order;
  event: { recording: number; id: number };
  areas: { scope: Scope };
  plot: { scope: Scope; area: number; lowest: string; highest: string; columns: number; rows: number };
  tree: { tree: TreeQuestion; node?: number; choices?: [number, boolean][]; rows?: Rows };
  "heaviest-stack": { tree: TreeQuestion; node: number };
  source: { tree: TreeQuestion; function: string };
  flame: { tree: TreeQuestion; node: number; pixels: number };
  functions: { tree: TreeQuestion; rows?: Rows } & Order;
  rss: ExplainQuestion & { atEnd: boolean };
  growth: ExplainQuestion;
  churn: ExplainQuestion;
  owners: ExplainQuestion & { byTime: boolean };
  "catch-up": Nothing;
  "open-upload": { set: string };
  "record-defaults": Nothing;
  "record-preview": RecordSettings;
  "record-start": RecordSettings;
  "record-status": Nothing;
  "record-stop": Nothing;
  processes: Nothing;
}
