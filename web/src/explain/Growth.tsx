// What keeps growing, ranked by the evidence of a leak.

import type { JSX } from "preact";
import type { Growth as Answer } from "../api/report";
import { useAnswer } from "../api/useAnswer";
import type { TabProps } from "../details/tabs";
import { bytes } from "../format";
import { selectedScope } from "../state/selection";
import { Findings, type Group } from "./Findings";
import { explained, type Lead } from "./finding";
import { colourOf, prefixOf } from "./Rss";

const STRENGTHS = [
  ["strong", "Strong evidence of a leak", "var(--danger)"],
  ["moderate", "Some evidence of a leak", "var(--layer-copy-on-write)"],
  ["weak", "Growing, with little evidence of a leak", "var(--layer-heap)"],
] as const;

function Sparkline({ levels, colour }: { levels: number[]; colour: string }): JSX.Element {
  const highest = Math.max(1, ...levels);
  const points = levels.map((level, index) => `${(100 * index) / (levels.length - 1)},${25 - (24 * level) / highest}`);
  return (
    <svg class="sparkline" viewBox="0 0 100 26" preserveAspectRatio="none" style={{ color: colour }}>
      <title>Live bytes over time, up to {bytes(highest)}</title>
      <polygon points={`0,26 ${points.join(" ")} 100,26`} />
      <polyline points={points.join(" ")} />
    </svg>
  );
}

function groupsOf({ growing, resident, settled, to_seconds }: Answer): Group[] {
  const at = Math.round((to_seconds ?? 0) * 1e9);
  const shownBy = (metric: string, since: number | null): Omit<Lead, "site"> => ({
    evidence: { metric, at },
    times: since === null ? null : [Math.round(since * 1e9), at],
  });
  const ranked = STRENGTHS.map(([evidence, title, colour]) => ({
    title,
    colour,
    findings: growing
      .filter((site) => site.evidence === evidence)
      .map((site) => ({
        site,
        ...shownBy(site.memory === "heap" ? "live" : "mapped", site.since_seconds),
        exact: site.bytes_per_second,
        figure: `${bytes(site.bytes_per_second)}/s`,
        text: site.text,
        picture: <Sparkline levels={site.levels} colour={colour} />,
      })),
  }));
  const inRam = resident.map((entry) => ({
    title: `Growing in RAM: ${entry.label}`,
    colour: colourOf(entry.name),
    aside: <span data-exact={entry.bytes_per_second}>{bytes(entry.bytes_per_second)}/s</span>,
    findings: entry.sites.map((site, index) => ({
      site,
      ...shownBy("resident", entry.since_seconds),
      exact: site.gained_bytes,
      figure: `+${bytes(site.gained_bytes)}`,
      prefix: prefixOf(entry.name, site),
      text: index === 0 ? entry.text : undefined,
    })),
  }));
  const findings = settled.map((site) => ({
    site,
    ...shownBy("live", site.since_seconds),
    exact: site.bytes,
    figure: bytes(site.bytes),
    text: site.text,
  }));
  const isFilled = (group: Group): boolean => group.findings.length > 0;
  return [
    ...ranked.filter(isFilled),
    ...inRam,
    ...[{ title: "Grew, but adds nothing now", findings }].filter(isFilled),
  ];
}

export function Growth({ recording }: TabProps): JSX.Element {
  const answer = useAnswer("growth", explained(selectedScope(recording)));
  return <Findings answer={answer} headline={answer.value?.text} groups={answer.value ? groupsOf(answer.value) : []} />;
}
