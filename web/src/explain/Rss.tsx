// The ledger that adds up to RSS.

import type { JSX } from "preact";
import type { Ledger, Pages } from "../api/report";
import { useAnswer } from "../api/useAnswer";
import type { TabProps } from "../details/tabs";
import { bytes, percent } from "../format";
import { selectedScope } from "../state/selection";
import { go, view } from "../state/view";
import { Select } from "../widgets/controls";
import { explained, Findings, type Group } from "./Findings";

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
  inherited: "shared",
  "before-attach": "swap-from-zram",
};
/** A site under this share of RSS is not worth a row. */
const LEAST_SHARE = 0.002;
/** With this share of its requested bytes in RAM, a site's request is too near its figure to be worth a mention. */
const MOSTLY_RESIDENT = 0.8;
/** Huge and shared pages are mentioned from this share of a figure on. */
const NOTABLE_SHARE = 0.01;

function colourOf(name: string): string {
  return `var(--layer-${COLOURS[name] ?? "other"})`;
}

function remarks(pages: Pages & { requested?: number | null }): string[] {
  const requested = pages.requested ?? 0;
  const isNotable = (part: number): boolean => part > 0 && part >= pages.bytes * NOTABLE_SHARE;
  return [
    requested * MOSTLY_RESIDENT > pages.bytes && `of ${bytes(requested)} requested`,
    isNotable(pages.huge) && `${bytes(pages.huge)} in huge pages`,
    isNotable(pages.shared) && `${bytes(pages.shared)} shared`,
    pages.swapped > 0 && `${bytes(pages.swapped)} more in swap`,
  ].filter((remark) => typeof remark === "string");
}

function groupsOf({ ledger, rss }: Ledger): Group[] {
  return ledger.map((entry) => ({
    title: entry.label,
    colour: colourOf(entry.name),
    aside: (
      <span data-exact={entry.bytes}>
        {[bytes(entry.bytes), percent(entry.percent), ...remarks(entry)].join(" · ")}
      </span>
    ),
    findings: entry.sites
      .filter((site) => Math.max(site.bytes, site.swapped) >= rss * LEAST_SHARE)
      .map((site) => ({
        site,
        exact: site.bytes,
        figure: bytes(site.bytes),
        prefix: entry.name === "kept" && "callers" in site ? "pinned by" : undefined,
        picture: <small>{remarks(site).join(" · ")}</small>,
      })),
  }));
}

export function Rss({ recording }: TabProps): JSX.Element {
  const atEnd = view.at.value === "end";
  const answer = useAnswer("rss", { ...explained(selectedScope(recording)), atEnd });
  const ledger = answer.value;
  const moment = (
    <Select label="Moment" options={MOMENTS} value={atEnd ? "end" : "peak"} onChange={(at) => go({ at })} />
  );
  return (
    <Findings answer={answer} headline={ledger?.headline} groups={ledger ? groupsOf(ledger) : []} controls={moment}>
      {ledger?.answered && (
        <>
          <div class="shares">
            {ledger.ledger.map(({ name, label, bytes: size }) => (
              <i
                key={name}
                title={`${label}: ${bytes(size)}`}
                style={{ flexGrow: size / ledger.rss, background: colourOf(name) }}
              />
            ))}
          </div>
          <p class="muted">{ledger.text.join(" ")}</p>
        </>
      )}
    </Findings>
  );
}
