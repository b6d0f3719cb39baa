// Written from crates/ui/src by: UPDATE_REFERENCE=1 cargo test --lib typescript
// Times are in nanoseconds, and addresses are hexadecimal text.

import type * as report from "./report";

type Needing<Keys extends keyof T, T> = Pick<T, Keys> & Partial<T>;

/**
 * Mappings of one process that have one name and overlap, as those of a growing heap do.
 */
export type Area = { id: number, name: string, process: string, count: number,
/**
 * The time in faults.
 */
total: number, lowest: string, highest: string, bytes: number, };

export type AreasQuestion = { scope: Scope, };

export type CaveatList = Array<report.Caveat>;

export type ChurnAnswer = report.Churn;

export type CloseQuestion = { recording: number, };

export type EntryBand = { name: string, label: string, values: Array<number>, };

export type EventDetails = { event: FaultEvent, process: string,
/**
 * From the outermost frame in.
 */
stack: Array<Frame>, owner: Owner, caveats: CaveatList, };

export type EventQuestion = { recording: number, id: number, showInterpreter?: boolean, };

export type EventRowQuestion = { events: EventsQuestion, id: number, };

export type EventSort = "start" | "duration" | "thread" | "kind" | "address" | "size";

export type EventsQuestion = Needing<"scope", { scope: Scope, under: Subject, sort: EventSort, descending: boolean, rows: Rows, }>;

/**
 * The call tree that shows a finding.
 */
export type Evidence = { metric: string, blocks?: boolean, at: When, whose?: Whose, };

/**
 * The function's lines in one file.
 */
export type Excerpt = { function: string,
/**
 * As it was recorded.
 */
file: string | null,
/**
 * The file that was read.
 */
path: string | null, self: number, total: number,
/**
 * Why there is no text, or why it may not be the text that was compiled.
 */
problem: string | null, lines: Array<SourceLine>, };

export type ExplainQuestion = Needing<"scope", { scope: Scope, hideSystem: boolean,
/**
 * For RSS: at the selection's end, and not at its peak.
 */
atEnd: boolean,
/**
 * For owners: the time in faults, and not their number.
 */
byTime: boolean, }>;

export type Family = "faults" | "heap" | "rss" | "allocation-rate";

export type FaultEvent = { id: number, start: number, duration: number, thread: string, kind: Kind, address: string, size: number, file: string, offset: string | null, };

export type Figures = {
/**
 * `after` less `before`.
 */
value: number,
/**
 * 0 unless there is a comparison.
 */
before: number, after: number,
/**
 * Faults or blocks.
 */
count: number, percent: number | null, };

export type Flame = {
/**
 * How many of the first frames lead down to the one that was zoomed into, itself included.
 */
pathLength: number, frames: Array<PackedFrame>, symbols: Array<FlameSymbol>, unit: Unit, isComparison: boolean, total: Figures,
/**
 * When a level was measured, unless at each process's own end.
 */
time: number | null, quality: Quality, caveats: CaveatList, };

export type FlameSymbol = { name: string, library: string | null, isLevel: boolean, isSystem: boolean, isMatch: boolean, };

export type Frame = { name: string, library: string | null,
/**
 * The file and the line.
 */
source: [string, number] | null, isSystem: boolean, };

export type FunctionPage = { unit: Unit, isComparison: boolean, total: Figures,
/**
 * When a level was measured, unless at each process's own end.
 */
time: number | null, quality: Quality, caveats: CaveatList,
/**
 * Of all rows.
 */
count: number, first: number, rows: Array<Line>, };

export type FunctionSort = "name" | "library" | "own" | "total" | "count";

export type GrowthAnswer = report.Growth;

/**
 * Each band has a value for each bucket of `step` nanoseconds, from `start`.
 */
export type HeapBands = { start: number, step: number, sites: Array<SiteBand>, others: Array<number>, caveats: CaveatList, };

export type HeaviestStack = { frames: Array<StackLine>, unit: Unit, isComparison: boolean, total: Figures,
/**
 * When a level was measured, unless at each process's own end.
 */
time: number | null, quality: Quality, caveats: CaveatList, };

export type Highlight = { title: string, headline: string, leads: Array<HighlightLead>, caveats: CaveatList, };

export type HighlightLead = { site: report.CallPath | { name: string }, exact: number, figure: string, remark: string, text: string | null, evidence: Evidence,
/**
 * When it is to be seen. A moment starts and ends at one time.
 */
times: [number, number] | null, };

export type HighlightQuestion = { selection: ExplainQuestion, topic: string, };

export type Job = {
/**
 * The command line.
 */
line: string, settings: RecordSettings, elapsed: number, duration: number | null,
/**
 * The size of the file so far.
 */
bytes: number, isRecording: boolean, isStopping: boolean,
/**
 * How often it has been asked to stop.
 */
stopRequests: number, recording: number | null, failure: string | null,
/**
 * The end of what heft and the command have printed.
 */
output: string, };

/**
 * A kind, under its name on the command line.
 */
export type Kind = string;

export type KindLabel = { name: Kind, label: string, };

/**
 * Without a pid it is the lane of all processes, and without a tid that of a whole process.
 */
export type Lane = { pid?: number, tid?: number, };

export type LaneHeading = { lane: Lane, name: string,
/**
 * The number of faults, the peak of a level, or the bytes allocated.
 */
figure: number, peakTime: number | null, children: Array<LaneHeading>, };

export type LanesQuestion = { scope: Scope, family: Family,
/**
 * The heap's lanes may come without their threads, which is much quicker for a long recording.
 */
quick: boolean, };

export type Layer = { name: string,
/**
 * One for each bucket.
 */
values: Array<number>, };

export type LedgerAnswer = report.Ledger;

/**
 * Each band has a value for each of `times`.
 */
export type LedgerBands = { times: Array<number>, entries: Array<EntryBand>,
/**
 * There are several processes, and a page that they share counts once.
 */
isOfPss: boolean, caveats: CaveatList, };

/**
 * A grouping above the frames.
 */
export type Level = "process" | "operation" | "thread";

export type LevelAt = "peak" | "end" | "change";

/**
 * A node of the tree, or a function.
 */
export type Line = { name: string, library: string | null, level: Level | null, isSystem: boolean, isMatch: boolean, own: Figures, total: Figures, };

/**
 * Each is ignored where it cannot apply, since the page then hides it.
 */
export type MoreSettings = { children: boolean, noPatch: boolean, noPython: boolean, pythonObjects: boolean,
/**
 * Such as `pool_get(arena, size) pool_put(arena, block)`.
 */
hooks: string, scan: boolean,
/**
 * Such as `10s, 1m`.
 */
scanAt: string, };

export type Neighbours = { callers: Array<Line>, callees: Array<Line>, unit: Unit, isComparison: boolean, total: Figures,
/**
 * When a level was measured, unless at each process's own end.
 */
time: number | null, quality: Quality, caveats: CaveatList, };

export type NeighboursQuestion = { tree: TreeQuestion, function: string, };

export type NoQuestion = Record<string, never>;

export type OpenQuestion = { set: string, };

export type Opened = { recordings: Array<number>,
/**
 * Why some of the files could not be opened.
 */
problems: Array<string>, };

export type Overview = { recordings: Array<Recording>, kinds: Array<KindLabel>, uploadLimit: number,
/**
 * Those of all the recordings together.
 */
caveats: CaveatList, };

/**
 * Who allocated or mapped the memory that a fault hit.
 */
export type Owner = Array<Frame> | string;

export type OwnersAnswer = report.Table;

/**
 * Frames are many, so each is an array: id, index into `symbols`, depth, left, width, growth, own, total, percent
 * and count.
 */
export type PackedFrame = [number, number, number, number, number, number, number, number, number | null, number];

/**
 * Some of a table's rows.
 */
export type Page<Row> = {
/**
 * Of all rows.
 */
count: number, first: number, rows: Array<Row>, };

export type Plot = { from: number, to: number, lowest: string, bytes: number, columns: number, rows: number,
/**
 * Empty ones are left out.
 */
cells: Array<PlotCell>,
/**
 * They hold for `areas` too, which is a list and so has no field for them.
 */
caveats: CaveatList, };

/**
 * A column, a row from the lowest addresses up, its number of faults and their most frequent kind.
 */
export type PlotCell = [number, number, number, Kind];

export type PlotQuestion = { scope: Scope, area: number,
/**
 * In hexadecimal, as `areas` gave them.
 */
lowest: string, highest: string, columns: number, rows: number, };

/**
 * The command that the settings stand for, or what is wrong with them.
 */
export type Preview = { line?: string, problem?: string, };

/**
 * The faults that start from `from` to `to`, and those that are in progress under the pointer.
 */
export type Probe = { from: number, to: number, count: number, layers: Array<Layer>, inProgress: number,
/**
 * The first few of those in progress.
 */
events: Array<FaultEvent>, caveats: CaveatList, };

export type ProbeQuestion = {
/**
 * Its times are those under the pointer.
 */
scope: Scope, lane: Lane, };

/**
 * The losses and the sampling period. The page reads the rest from `caveats`.
 */
export type Quality = { samplePeriod: number | null, lost: number, lostCallers: number, faultSource: string | null, warnings: Array<string>, notes: Array<string>, };

export type RecordDefaults = { whyNotSystem: string | null, output: string, folder: string, };

/**
 * What the user types stays text until it is checked here, so that each mistake has one message.
 */
export type RecordSettings = { target: Target, pid?: number, command: string, faults: boolean, heap: boolean,
/**
 * Left out for an exact heap.
 */
samplePeriod?: string, maxDepth: string, output: string, bufferMegabytes: number,
/**
 * Empty for no limit.
 */
duration: string, more?: MoreSettings,
/**
 * Whether the user has agreed to lose the file at `output`.
 */
overwrite?: boolean, };

export type Recording = { id: number,
/**
 * The recordings that were in its file before it.
 */
replaces: Array<number>, name: string, command: string, duration: number,
/**
 * Before this time only totals are left.
 */
detailFrom: number,
/**
 * How the command ended, if it was killed or gave a status other than 0.
 */
failure: string | null,
/**
 * The allocators that were patched, each with its file.
 */
patched: Array<string>, metrics: Array<string>, kinds: Array<Kind>,
/**
 * Its file has no end yet, and someone is still writing it.
 */
isGrowing: boolean,
/**
 * Its file has no end, and nobody is writing it.
 */
isCutShort: boolean, hasPython: boolean, hasRss: boolean, hasAllocationRate: boolean, whyNoFaults: string | null, whyNoHeap: string | null, quality: Quality,
/**
 * Those that bear on all of its figures.
 */
caveats: CaveatList, };

/**
 * The rows of a table that are on the screen.
 */
export type Rows = { first: number, count: number, };

export type RunningProcess = { pid: number, name: string, command: string,
/**
 * In bytes.
 */
rss: number, };

export type ScanQuestion = {
/**
 * Left out for the record page's job.
 */
recording?: number, };

export type Scanned = { hasFailed: boolean,
/**
 * What became of each process.
 */
messages: Array<string>, };

/**
 * An empty list selects everything.
 */
export type Scope = Needing<"recording", { recording: number, from?: number, to?: number, pids: Array<number>, tids: Array<number>, kinds: Array<Kind>,
/**
 * Only the blocks that were allocated between these times.
 */
born?: [number, number], }>;

export type SideQuestion = Needing<"scope", { scope: Scope,
/**
 * When `live` and the other levels are measured. Any other metric is counted up to then.
 */
at: When, }>;

export type SiteBand = { site: report.CallPath, highest: number, values: Array<number>, };

export type SiteBlocks = {
/**
 * The least and the greatest size in each class, and the blocks that were allocated.
 */
sizes: Array<[number, number, number]>,
/**
 * The time that each class but the last stays under, and the blocks that were freed.
 */
lifetimes: Array<[number | null, number]>,
/**
 * `null` unless the whole recording is selected.
 */
unfreed: number | null, caveats: CaveatList, };

export type SiteQuestion = { selection: ExplainQuestion, function: string,
/**
 * The file and the line.
 */
source: [string, number] | null, };

export type SitesAnswer = report.Table;

export type SitesQuestion = { selection: ExplainQuestion, metric: string, blocks: boolean, at: LevelAt, callers: number, };

export type Source = { unit: Unit, excerpts: Array<Excerpt>,
/**
 * The base is another recording, whose lines may differ, so its figures are not subtracted.
 */
omitsBase: boolean, isChange: boolean, moreFiles: number, caveats: CaveatList, };

export type SourceLine = { line: number, self: number, total: number, text: string | null, };

export type SourceQuestion = { tree: TreeQuestion, function: string, };

/**
 * A fault's start, duration, kind and id.
 */
export type Span = [number, number, Kind, number];

export type StackLine = { id: number,
/**
 * The file and the line.
 */
source: [string, number] | null, name: string, library: string | null, level: Level | null, isSystem: boolean, isMatch: boolean, own: Figures, total: Figures, };

export type StatisticsNode = { name: string, subject: Subject, count: number, total: number, min: number, avg: number, max: number, children: Array<StatisticsNode>, };

export type StatisticsQuestion = { scope: Scope, byThread: boolean, };

/**
 * What a row of the statistics is about. The numbers are indexes into the recording's tables, and not pids.
 */
export type Subject = { kind?: Kind, process?: number, thread?: number, };

export type Target = "system" | "process" | "command";

/**
 * What one lane shows.
 */
export type Track = {
/**
 * They are drawn one upon another.
 */
layers: Array<Layer>,
/**
 * They are only for the tooltip.
 */
asides?: Array<Layer>,
/**
 * Only in a lane of faults, where it is `null` if they are too many to draw one by one.
 */
spans?: Array<Span> | null, };

/**
 * There are `count` buckets of `step` nanoseconds, from `start`.
 */
export type Tracks = { start: number, step: number, count: number, tracks: Array<Track>, caveats: CaveatList, };

export type TracksQuestion = {
/**
 * Its times are those on the screen.
 */
scope: Scope, family: Family, lanes: Array<Lane>, buckets: number, };

/**
 * What holds for the whole tree.
 */
export type TreeHeading = { unit: Unit, isComparison: boolean, total: Figures,
/**
 * When a level was measured, unless at each process's own end.
 */
time: number | null, quality: Quality, caveats: CaveatList, };

export type TreePage = { selectedRow: number | null, unit: Unit, isComparison: boolean, total: Figures,
/**
 * When a level was measured, unless at each process's own end.
 */
time: number | null, quality: Quality, caveats: CaveatList,
/**
 * Of all rows.
 */
count: number, first: number, rows: Array<TreeRow>, };

export type TreeQuestion = Needing<"measured" | "metric", { measured: SideQuestion, base?: SideQuestion, metric: string, blocks: boolean, whose?: Whose, byProcess: boolean, byKind: boolean, byThread: boolean, invert: boolean, hideSystem: boolean,
/**
 * Keeps the Python interpreter's own frames.
 */
showInterpreter: boolean, cutSymbols: Array<string>, cutLibraries: Array<string>,
/**
 * A library's frames are not cut where they only start a program or a thread.
 */
sparesStarters: boolean,
/**
 * Keeps only the stacks with one of these functions.
 */
throughSymbols: Array<string>, keyword: string,
/**
 * Keeps only the stacks with all of these functions.
 */
path: Array<string>, leastCount?: number, greatestCount?: number, }>;

export type TreeRow = { id: number,
/**
 * It is the same with and without levels and system frames, which have none.
 */
lastingId: number | null, parent: number, depth: number,
/**
 * `null` if it has no children.
 */
isOpen: boolean | null,
/**
 * It is outside the count filter, and shows only as an ancestor.
 */
isContext: boolean, name: string, library: string | null, level: Level | null, isSystem: boolean, isMatch: boolean, own: Figures, total: Figures, };

/**
 * Each view reads the fields that it has use for.
 */
export type TreeViewQuestion = Needing<"tree", { tree: TreeQuestion,
/**
 * The node that is selected, or zoomed into. 0 is the root.
 */
node: number,
/**
 * Nodes, and whether the user has opened or closed each.
 */
choices: Array<[number, boolean]>,
/**
 * The lasting ids of the rows that were open under other options.
 */
reopened: Array<number>,
/**
 * The frames that were zoomed into before `node`. If this tree lacks it, the last of them that it has stands in.
 */
trail: Array<number>, rows: Rows,
/**
 * The width of the flame graph.
 */
pixels: number, sort: FunctionSort, descending: boolean,
/**
 * For functions: what the containers of C++ and Rust allocate counts as their caller's own.
 */
chargesCallers: boolean, }>;

export type Unit = "bytes" | "count" | "nanoseconds";

export type When = "end" | "peak" | number;

/**
 * Whose stacks a tree has, if not those that its metric usually has.
 */
export type Whose = "toucher" | "owner" | "allocator";

/**
 * An answer's fields, followed by its caveats.
 */
export type WithCaveats<Answer> = { caveats: CaveatList, } & Answer;

export interface Questions {
  "overview": NoQuestion;
  "catch-up": NoQuestion;
  "close": CloseQuestion;
  "highlight": HighlightQuestion;
  "heap-over-time": ExplainQuestion;
  "ledger-over-time": ExplainQuestion;
  "site-blocks": SiteQuestion;
  "lanes": LanesQuestion;
  "tracks": TracksQuestion;
  "probe": ProbeQuestion;
  "statistics": StatisticsQuestion;
  "events": EventsQuestion;
  "event": EventQuestion;
  "event-row": EventRowQuestion;
  "areas": AreasQuestion;
  "plot": PlotQuestion;
  "tree": TreeViewQuestion;
  "heaviest-stack": TreeViewQuestion;
  "source": SourceQuestion;
  "flame": TreeViewQuestion;
  "functions": TreeViewQuestion;
  "neighbours": NeighboursQuestion;
  "sites": SitesQuestion;
  "rss": ExplainQuestion;
  "growth": ExplainQuestion;
  "churn": ExplainQuestion;
  "owners": ExplainQuestion;
  "open-upload": OpenQuestion;
  "record-defaults": NoQuestion;
  "record-preview": RecordSettings;
  "record-start": RecordSettings;
  "record-status": NoQuestion;
  "record-stop": NoQuestion;
  "scan": ScanQuestion;
  "processes": NoQuestion;
}

export interface Answers {
  "overview": Overview;
  "catch-up": Overview;
  "close": Overview;
  "highlight": Highlight | null;
  "heap-over-time": HeapBands;
  "ledger-over-time": LedgerBands;
  "site-blocks": SiteBlocks;
  "lanes": WithCaveats<LaneHeading>;
  "tracks": Tracks;
  "probe": Probe;
  "statistics": WithCaveats<StatisticsNode>;
  "events": WithCaveats<Page<FaultEvent>>;
  "event": EventDetails;
  "event-row": number | null;
  "areas": Array<Area>;
  "plot": Plot;
  "tree": TreePage;
  "heaviest-stack": HeaviestStack;
  "source": Source;
  "flame": Flame;
  "functions": FunctionPage;
  "neighbours": Neighbours;
  "sites": SitesAnswer;
  "rss": LedgerAnswer;
  "growth": GrowthAnswer;
  "churn": ChurnAnswer;
  "owners": OwnersAnswer;
  "open-upload": Opened;
  "record-defaults": RecordDefaults;
  "record-preview": Preview;
  "record-start": Job;
  "record-status": Job | null;
  "record-stop": Job | null;
  "scan": Scanned;
  "processes": Array<RunningProcess>;
}
