// The ledger that adds up to RSS.

import type { JSX } from "preact";
import type { Ledger, Pages } from "../api/report";
import type { When } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import type { TabProps } from "../details/tabs";
import { bytes, count, percent, sentence } from "../format";
import { selectedScope } from "../state/selection";
import { go, view } from "../state/view";
import { Select } from "../widgets/controls";
import { Findings, type Group } from "./Findings";
import { explained } from "./finding";

const MOMENTS = [
  { value: "peak", label: "At peak" },
  { value: "end", label: "At end" },
];
const COLOURS: Record<string, string> = {
  live: "heap",
  kept: "file-backed-in",
  overhead: "rate",
  mapped: "anonymous",
  stacks: "zero-page",
  files: "copy-on-write",
  "shared-memory": "shared",
  touched: "zero-fill",
  inherited: "huge-page",
  "before-attach": "swap-from-zram",
};
/** A site under this share of RSS is not worth a row. */
const LEAST_SHARE = 0.002;
/** With this share of its requested bytes in RAM, a site's request is too near its figure to be worth a mention. */
const MOSTLY_RESIDENT = 0.8;
/** Huge and shared pages are mentioned from this share of a figure on. */
const NOTABLE_SHARE = 0.01;

const PREFIXES: Record<string, string> = { kept: "pinned by", stacks: "started by" };

export function prefixOf(entry: string, site: object): string | undefined {
  return "callers" in site ? PREFIXES[entry] : undefined;
}

export function layerOf(name: string): string {
  return COLOURS[name] ?? "other";
}

export function colourOf(name: string): string {
  return `var(--layer-${layerOf(name)})`;
}

/** With several processes the ledger counts each page once. */
function figureOf(ledger: Ledger, pages: Pick<Pages, "bytes" | "pss">): number {
  return (ledger.processes.length > 1 ? pages.pss : null) ?? pages.bytes;
}

function totalOf(ledger: Ledger): number {
  return figureOf(ledger, { bytes: ledger.rss, pss: ledger.pss });
}

function remarks(ledger: Ledger, pages: Pages & { requested?: number | null }): string[] {
  const requested = pages.requested ?? 0;
  const isNotable = (part: number): boolean => part > 0 && part >= pages.bytes * NOTABLE_SHARE;
  const isOfPss = totalOf(ledger) !== ledger.rss;
  return [
    !!pages.threads && `${count(pages.threads)} ${pages.threads === 1 ? "thread" : "threads"}`,
    requested * MOSTLY_RESIDENT > pages.bytes && `of ${bytes(requested)} requested`,
    isNotable(pages.huge) && `${bytes(pages.huge)} in huge pages`,
    !isOfPss && isNotable(pages.shared) && `${bytes(pages.shared)} shared`,
    isNotable(pages.bytes - figureOf(ledger, pages)) && `${bytes(pages.bytes)} in RSS`,
    pages.swapped > 0 && `${bytes(pages.swapped)} more in swap`,
  ].filter((remark) => typeof remark === "string");
}

export function ledgerGroups(ledger: Ledger, at: When): Group[] {
  const [total, time] = [totalOf(ledger), ledger.at_seconds === null ? null : Math.round(ledger.at_seconds * 1e9)];
  const evidence = { metric: ledger.pss === null ? "resident" : "pss", at };
  return ledger.ledger.map((entry) => {
    const figure = figureOf(ledger, entry);
    return {
      title: entry.label,
      colour: colourOf(entry.name),
      aside: (
        <span data-exact={figure}>
          {[bytes(figure), percent((100 * figure) / Math.max(1, total)), ...remarks(ledger, entry)].join(" · ")}
        </span>
      ),
      findings: entry.sites
        .filter((site) => Math.max(figureOf(ledger, site), site.swapped) >= total * LEAST_SHARE)
        .map((site) => ({
          site,
          evidence,
          times: time === null ? null : ([time, time] as [number, number]),
          exact: figureOf(ledger, site),
          figure: bytes(figureOf(ledger, site)),
          prefix: prefixOf(entry.name, site),
          picture: <small>{remarks(ledger, site).join(" · ")}</small>,
        })),
    };
  });
}

export function Rss({ recording }: TabProps): JSX.Element {
  const atEnd = view.at.value === "end";
  const answer = useAnswer("rss", { ...explained(selectedScope(recording)), atEnd });
  const ledger = answer.value;
  const moment = (
    <Select label="Moment" options={MOMENTS} value={atEnd ? "end" : "peak"} onChange={(at) => go({ at })} />
  );
  return (
    <Findings
      answer={answer}
      headline={ledger?.headline}
      groups={ledger ? ledgerGroups(ledger, answer.asked?.atEnd ? "end" : "peak") : []}
      controls={moment}
    >
      {ledger?.answered && (
        <>
          <div class="shares">
            {ledger.ledger.map((entry) => (
              <i
                key={entry.name}
                title={`${entry.label}: ${bytes(figureOf(ledger, entry))}`}
                style={{ flexGrow: figureOf(ledger, entry) / totalOf(ledger), background: colourOf(entry.name) }}
              />
            ))}
          </div>
          <p class="muted">{ledger.text.map(sentence).join(" ")}</p>
        </>
      )}
    </Findings>
  );
}
