// The heap by its largest sites, and RSS by the entries of the ledger, over the selected time.

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { HeapBands, LedgerBands } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import type { TabProps } from "../details/tabs";
import { FindingStack } from "../explain/FindingSide";
import { SiteName } from "../explain/Findings";
import { explained, keysOf, type Lead, showStacks, useChosenLead, where } from "../explain/finding";
import { layerOf, ledgerGroups } from "../explain/Rss";
import { instant } from "../format";
import type { Times } from "../state/fields";
import { selectedScope } from "../state/selection";
import { view } from "../state/view";
import { CaveatLine, caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { Empty, Status } from "../widgets/Status";
import { BandChart } from "./BandChart";
import type { Band, Chart } from "./drawBands";

/** The chosen entry of the ledger, and when it was largest. */
const chosenEntry = signal<{ label: string; time: number } | undefined>(undefined);

/** What is held for longest lies at the bottom, so that a brief peak does not lift all the other bands. */
function bySteadiness(one: Band, other: Band): number {
  const area = ({ values }: Band): number => values.reduce((sum, value) => sum + value, 0);
  return area(other) - area(one);
}

function siteKeys({ sites }: HeapBands): string[] {
  return keysOf(sites.map(({ site }) => ["band", site]));
}

function heapChart(heap: HeapBands, range: Times): Chart {
  const [{ start, step, sites, others }, keys] = [heap, siteKeys(heap)];
  const bands = sites.map(({ site, values }, place) => {
    return { key: keys[place] ?? "", label: `${site.name} ${where(site)}`.trim(), layer: `band-${place}`, values };
  });
  bands.sort(bySteadiness);
  if (others.some(Boolean)) bands.push({ key: "others", label: "All other sites", layer: "other", values: others });
  return { range, times: others.map((_, place) => start + place * step), isStepped: true, bands };
}

function ledgerChart({ times, entries }: LedgerBands, range: Times): Chart {
  const bands = entries.map(({ name, label, values }) => ({ key: name, label, layer: layerOf(name), values }));
  return { range, times, isStepped: false, bands: bands.sort(bySteadiness) };
}

function highestPlace({ values }: Pick<Band, "values">): number {
  return values.indexOf(Math.max(...values));
}

/** A site's stacks are those of the peak of the bucket in which it held the most. */
function leadOf({ start, step, sites }: HeapBands, place: number): Lead | undefined {
  const band = sites[place];
  if (!band) return undefined;
  const from = start + highestPlace(band) * step;
  return {
    site: band.site,
    evidence: { metric: "live", at: "peak" },
    during: [from, from + step],
    times: [from, from],
  };
}

export function OverTime({ recording }: TabProps): JSX.Element {
  const [question, has] = [explained(selectedScope(recording)), (it: string) => recording.metrics.includes(it)];
  const heap = useAnswer("heap-over-time", has("live") ? question : null);
  const ledger = useAnswer("ledger-over-time", has("resident") ? question : null);
  const rangeOf = ({ scope }: typeof question): Times => [scope.from ?? 0, Math.max(scope.to ?? recording.duration, 1)];
  const sites = heap.value && heapChart(heap.value, rangeOf(heap.asked ?? question));
  const entries = ledger.value && ledgerChart(ledger.value, rangeOf(ledger.asked ?? question));

  useChosenLead(heap.value && leadOf(heap.value, siteKeys(heap.value).indexOf(view.finding.value)));
  const entry = entries?.bands.find(({ key }) => key === view.finding.value);
  const time = (entry && entries?.times[highestPlace(entry)]) ?? 0;
  useLayoutEffect(() => {
    chosenEntry.value = entry && { label: entry.label, time };
  }, [entry?.label, time]);

  // The age of the peak's snapshot says nothing of the other moments.
  const all = [...caveatsOf(heap), ...caveatsOf(ledger).filter(({ id }) => id !== "snapshot-age")];
  const caveats = all.filter(({ text }, place) => all.findIndex((other) => other.text === text) === place);
  const ram = ledger.value?.isOfPss ? "In RAM, each page once" : "RSS";
  return (
    <>
      <VoidingCaveats caveats={caveats} />
      {has("live") && <BandChart title="Live heap" answer={heap} chart={sites} />}
      {has("resident") && <BandChart title={ram} answer={ledger} chart={entries} />}
      <footer class="footer">
        {has("resident") && "Between snapshots of the page tables, what is in RAM is an estimate."}
        <CaveatLine caveats={caveats} />
      </footer>
    </>
  );
}

function EntrySites({ recording, label, time }: TabProps & { label: string; time: number }): JSX.Element {
  const scope = { ...selectedScope(recording), from: undefined, to: time };
  const answer = useAnswer("rss", { ...explained(scope), atEnd: true });
  const findings =
    (answer.value && ledgerGroups(answer.value, time).find(({ title }) => title === label)?.findings) ?? [];
  return (
    <>
      <h2 class="side-title">
        <span class="clipped">{label}</span>
        <small>at {instant(time)}</small>
      </h2>
      <div class="panel" aria-busy={answer.isBusy}>
        <ul class="findings" aria-label={label}>
          {findings.map(({ site, evidence, exact, figure, prefix }, place) => (
            <li key={place}>
              <button
                type="button"
                class="finding"
                disabled={!site.callers}
                title={site.callers && "Show its stacks"}
                onClick={() => evidence && showStacks(site, evidence)}
              >
                <b data-exact={exact}>{figure}</b>
                <SiteName site={site} prefix={prefix} />
              </button>
            </li>
          ))}
        </ul>
        <Status answer={answer} isEmpty={findings.length === 0}>
          <Empty title="It has no parts" />
        </Status>
      </div>
    </>
  );
}

export function BandDetails({ recording }: TabProps): JSX.Element {
  const entry = chosenEntry.value;
  return entry ? <EntrySites recording={recording} {...entry} /> : <FindingStack recording={recording} />;
}
