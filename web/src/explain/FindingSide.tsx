// The side panels of a chosen finding.

import type { JSX } from "preact";
import type { Recording } from "../api/types";
import type { TabProps } from "../details/tabs";
import { shortName } from "../format";
import { HeaviestStack } from "../tree/HeaviestStack";
import { SourceLines } from "../tree/SourceLines";
import { Split } from "../widgets/Split";
import { Empty } from "../widgets/Status";
import { chosenLead, type Lead, showStacks, showTimes, sourceOf, treeThrough, where } from "./finding";

interface LinkProps {
  lead: Lead;
  recording: Recording;
  /** Called before either is followed. */
  onFollow?(): void;
}

export function LeadLinks({ lead: { site, evidence, times }, recording, onFollow }: LinkProps): JSX.Element {
  const link = (label: string, follow: () => void): JSX.Element => (
    <button
      type="button"
      class="link"
      onClick={() => {
        onFollow?.();
        follow();
      }}
    >
      {label}
    </button>
  );
  return (
    <span class="links">
      {evidence && site.callers && link("Stacks", () => showStacks(site, evidence))}
      {times && link("Timeline", () => showTimes(times, recording))}
    </span>
  );
}

function NoPath(): JSX.Element {
  return (
    <>
      <h2 class="side-title">Call Path</h2>
      <div class="panel">
        <Empty title="No call path">Choose a line or a band that names a function.</Empty>
      </div>
    </>
  );
}

/** The heaviest stack through the finding, and its source. */
export function FindingStack({ recording }: TabProps): JSX.Element {
  const { site, evidence, during } = chosenLead.value ?? {};
  if (!site?.callers || !evidence) return <NoPath />;
  return (
    <HeaviestStack
      tree={treeThrough(recording, site, evidence, during)}
      symbol={site.name}
      source={sourceOf(site)}
      via={site.via}
    />
  );
}

/** The finding's line, those that called it, and its source. */
export function FindingPath({ recording }: TabProps): JSX.Element {
  const lead = chosenLead.value;
  if (!lead?.site.callers || !lead.evidence) return <NoPath />;
  const path = (
    <>
      <h2 class="side-title">
        Call Path
        <LeadLinks lead={lead} recording={recording} />
      </h2>
      <ol class="stack scrolling" aria-label="Call Path">
        {[lead.site, ...lead.site.callers].map((place, depth) => (
          <li key={depth}>
            <div class="frame">
              <span class="clipped symbol" title={place.name}>
                {shortName(place.name, 60)}
              </span>
              <span />
              <small class="clipped" title={place.file ?? undefined}>
                {[place.file && where(place), place.library].filter(Boolean).join(" · ")}
              </small>
            </div>
          </li>
        ))}
      </ol>
    </>
  );
  const frame = { name: lead.site.name, source: sourceOf(lead.site) };
  const source = <SourceLines tree={treeThrough(recording, lead.site, lead.evidence)} frame={frame} />;
  return <Split label="Resize the source" direction="column" share={0.5} first={path} second={source} />;
}
