// Written from crates/report/src by: UPDATE_REFERENCE=1 cargo test --lib typescript

/**
 * A site, and its callers from the nearest outwards.
 */
export type CallPath = { callers: Array<Site>, name: string, file: string | null, line: number | null, library: string | null, via: string | null, };

/**
 * One entry of a JSON answer's `caveats`.
 */
export type Caveat = { id: string, voids: boolean,
/**
 * All that there is to say, with the remedy.
 */
text: string, remedy: string | null, figures: Record<string, unknown>, weight: "note" | "warning" | "voids", };

export type Chains = { kind: string, buffers: number, avoidable_allocations: number, moved_bytes: number, most_steps: number, least_first_size: number, mean_last_size: number, greatest_last_size: number, text: string, callers: Array<Site>, name: string, file: string | null, line: number | null, library: string | null, via: string | null, };

/**
 * What the recording cannot say is null.
 */
export type Churn = { question: string, answered: boolean, text: string, allocations: number | null, temporary: number | null, avoidable_allocations: number | null, zero_fills: number | null, repeated_zero_fills: number | null, short_lived: Array<ShortLived> | null, chains: Array<Chains> | null, refaults: Array<Refaults> | null, gaps: Array<Gap>, sampled: boolean, lost: number, lost_callers?: number, fault_source?: string, complete: boolean, warnings: Array<string>, caveats: Array<Caveat>, };

export type Gap = { id: string, problem: string, remedy: string, };

export type Growing = { process: string | null, memory: string, evidence: string, pattern: string, trend: string, bytes_per_second: number, bytes: number, blocks: number, gained_bytes: number, gained_blocks: number, since_seconds: number, allocated_blocks: number | null, freed_blocks: number | null, freed_within_seconds: number | null, old_blocks: number | null, older_than_seconds: number | null, companion: Site | null, levels: Array<number>, text: string, callers: Array<Site>, name: string, file: string | null, line: number | null, library: string | null, via: string | null, };

export type GrowingPart = { gained_bytes: number, } & (CallPath | { name: string, });

export type Growth = { question: string, answered: boolean, text: string, from_seconds: number | null, to_seconds: number | null, teardown_left_out: boolean, growing: Array<Growing>, settled: Array<Settled>, resident: Array<ResidentGrowth>, gaps: Array<Gap>, sampled: boolean, lost: number, lost_callers?: number, fault_source?: string, complete: boolean, warnings: Array<string>, caveats: Array<Caveat>, };

export type Ledger = { question: string, answered: boolean, headline: string, text: Array<string>, rss: number, pss: number | null, shared: number, huge: number, swapped: number, lazily_freed: number | null, locked: number | null, hugetlb: number | null, page_tables: number | null, peak_rss: number | null, at_seconds: number | null, age_seconds: number, estimate: boolean, signal: number | null, out_of_memory: boolean, processes: Array<string>, ledger: Array<LedgerEntry>, gaps: Array<Gap>, sampled: boolean, lost: number, lost_callers?: number, fault_source?: string, complete: boolean, warnings: Array<string>, caveats: Array<Caveat>, };

export type LedgerEntry = { name: string, label: string, percent: number, sites: Array<LedgerPart>, bytes: number, pss: number | null, shared: number, huge: number, swapped: number, threads: number | null, };

export type LedgerPart = { requested: number | null, } & (CallPath | { name: string, }) & { bytes: number, pss: number | null, shared: number, huge: number, swapped: number, threads: number | null, };

export type Lifetime = { under_nanoseconds: number, blocks: number, };

export type Pages = { bytes: number, pss: number | null, shared: number, huge: number, swapped: number, threads: number | null, };

export type Refaults = { faults: number, nanoseconds: number, pages: number, owner: Site | null, cause: string, text: string, callers: Array<Site>, name: string, file: string | null, line: number | null, library: string | null, via: string | null, };

export type ResidentGrowth = { name: string, label: string, bytes_per_second: number, gained_bytes: number, bytes: number, since_seconds: number, sites: Array<GrowingPart>, toucher: CallPath | null, text: string, };

export type Row = { name: string, self: number, total: number,
/**
 * Names may hold a semicolon themselves, so a stack's name cannot be split.
 */
frames?: Array<string>, };

export type Settled = { process: string | null, bytes: number, blocks: number, since_seconds: number | null, takes_over_from: Site | null, text: string, callers: Array<Site>, name: string, file: string | null, line: number | null, library: string | null, via: string | null, };

export type ShortLived = { blocks: number, bytes: number, allocations: number, least_size: number, greatest_size: number, lifetimes: Array<Lifetime>, text: string, callers: Array<Site>, name: string, file: string | null, line: number | null, library: string | null, via: string | null, };

export type Site = { name: string, file: string | null, line: number | null, library: string | null, via: string | null, };

/**
 * The parts of a site's name, and what it called.
 */
export type SiteFields = { function: string, file: string | null, line: number | null, library: string | null, via: string | null, callers: Array<Site>, };

export type Table = { metric: string, unit: "bytes" | "count" | "nanoseconds", total: number, at_seconds?: number, born_from_seconds?: number, born_to_seconds?: number, rows: Array<Row>, sampled: boolean, lost: number, lost_callers?: number, fault_source?: string, complete: boolean, warnings: Array<string>, caveats: Array<Caveat>, };
