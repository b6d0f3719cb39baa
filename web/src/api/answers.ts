// What the server answers. Times are in nanoseconds, and addresses are hexadecimal text.

import type { Churn, Growth, Ledger, Owners } from "./explanations";
import type { Lane, Subject } from "./questions";

export type Unit = "bytes" | "count" | "nanoseconds";

export interface Quality {
  samplePeriod: number | null;
  lost: number;
  lostCallers: number;
  faultSource: string | null;
  warnings: string[];
  notes: string[];
}

export interface Recording {
  id: number;
  name: string;
  command: string;
  duration: number;
  metrics: string[];
  kinds: string[];
  /** Its file has no end yet. */
  isGrowing: boolean;
  hasRss: boolean;
  hasAllocationRate: boolean;
  whyNoFaults: string | null;
  whyNoHeap: string | null;
  quality: Quality;
}

export interface Overview {
  recordings: Recording[];
  kinds: { name: string; label: string }[];
  uploadLimit: number;
}

export interface LaneHeading {
  lane: Lane;
  name: string;
  figure: number;
  peakTime: number | null;
  children: LaneHeading[];
}

export interface Layer {
  name: string;
  values: number[];
}

export type Span = [start: number, duration: number, kind: string];

export interface Track {
  layers: Layer[];
  asides?: Layer[];
  spans?: Span[] | null;
}

export interface Grid {
  start: number;
  step: number;
  count: number;
}

export interface FaultEvent {
  id: number;
  start: number;
  duration: number;
  thread: string;
  kind: string;
  address: string;
  size: number;
  file: string;
  offset: string | null;
}

export interface Probe {
  from: number;
  to: number;
  count: number;
  layers: Layer[];
  inProgress: number;
  events: FaultEvent[];
}

export interface StatisticsNode {
  name: string;
  subject: Subject;
  count: number;
  total: number;
  min: number;
  avg: number;
  max: number;
  children: StatisticsNode[];
}

export interface Page<Row> {
  count: number;
  first: number;
  rows: Row[];
}

export interface Frame {
  name: string;
  library: string | null;
  source: [file: string, line: number] | null;
  isSystem: boolean;
}

export interface Area {
  id: number;
  name: string;
  process: string;
  count: number;
  total: number;
  lowest: string;
  highest: string;
  bytes: number;
}

export interface Plot {
  from: number;
  to: number;
  lowest: string;
  bytes: number;
  columns: number;
  rows: number;
  cells: [column: number, row: number, count: number, kind: string][];
}

export interface Figures {
  value: number;
  before: number;
  after: number;
  count: number;
  percent: number | null;
}

export interface Line {
  name: string;
  library: string | null;
  level: "process" | "operation" | "thread" | null;
  isSystem: boolean;
  isMatch: boolean;
  own: Figures;
  total: Figures;
}

export interface TreeHeading {
  unit: Unit;
  isComparison: boolean;
  total: Figures;
  time: number | null;
  quality: Quality;
}

export interface TreeRow extends Line {
  id: number;
  parent: number;
  depth: number;
  isOpen: boolean | null;
  isContext: boolean;
}

export interface FlameSymbol {
  name: string;
  library: string | null;
  isLevel: boolean;
  isSystem: boolean;
  isMatch: boolean;
}

export type PackedFrame = [
  id: number,
  symbol: number,
  depth: number,
  left: number,
  width: number,
  growth: number,
  own: number,
  total: number,
  percent: number | null,
  count: number,
];

export interface Flame extends TreeHeading {
  pathLength: number;
  frames: PackedFrame[];
  symbols: FlameSymbol[];
}

export interface Excerpt {
  /** As it was recorded, and where it was read. */
  file: string | null;
  path: string | null;
  problem: string | null;
  lines: { line: number; self: number; total: number; text: string | null }[];
}

export interface Source {
  unit: Unit;
  isChange: boolean;
  omitsBase: boolean;
  moreFiles: number;
  excerpts: Excerpt[];
}

export interface RecordDefaults {
  whyNotSystem: string | null;
  output: string;
  folder: string;
}

export interface Job {
  line: string;
  elapsed: number;
  duration: number | null;
  bytes: number;
  isRecording: boolean;
  isStopping: boolean;
  recording: number | null;
  failure: string | null;
  output: string;
}

export interface RunningProcess {
  pid: number;
  name: string;
  command: string;
  rss: number;
}

export interface Answers {
  overview: Overview;
  lanes: LaneHeading;
  tracks: Grid & { tracks: Track[] };
  probe: Probe;
  statistics: StatisticsNode;
  events: Page<FaultEvent>;
  event: { event: FaultEvent; process: string; stack: Frame[]; owner: Frame[] | string };
  areas: Area[];
  plot: Plot;
  tree: TreeHeading & Page<TreeRow> & { selectedRow: number | null };
  "heaviest-stack": TreeHeading & { frames: (Line & Frame & { id: number })[] };
  source: Source;
  flame: Flame;
  functions: TreeHeading & Page<Line>;
  rss: Ledger;
  growth: Growth;
  churn: Churn;
  owners: Owners;
  "catch-up": Overview;
  "open-upload": { recordings: number[] };
  "record-defaults": RecordDefaults;
  "record-preview": { line?: string; problem?: string };
  "record-start": Job;
  "record-status": Job | null;
  "record-stop": Job | null;
  processes: RunningProcess[];
}
