// What is wasted on short-lived blocks, growing buffers and repeated faults.

import type { JSX } from "preact";
import type { Churn as Answer, CallPath } from "../api/report";
import { useAnswer } from "../api/useAnswer";
import type { TabProps } from "../details/tabs";
import { count } from "../format";
import { selectedScope } from "../state/selection";
import { Findings, type Group } from "./Findings";
import { explained } from "./finding";

const MAX_ROWS = 10;
/** As in the terminal, a site with fewer events than this is not worth a row. */
const WORTH_SHOWING = 100;

/** No group for what the recording cannot answer, which a caveat then says. */
function group<Row extends CallPath & { text: string }>(
  [title, unit, colour, metric]: [string, string, string, string],
  sites: Row[] | null,
  figureOf: (site: Row) => number,
): Group[] {
  if (!sites) return [];
  const evidence = { metric, blocks: true, at: "end" } as const;
  const finding = (site: Row) => ({
    site,
    evidence,
    exact: figureOf(site),
    figure: count(figureOf(site)),
    text: site.text,
  });
  const shown = sites.filter((site) => figureOf(site) >= WORTH_SHOWING).slice(0, MAX_ROWS);
  const aside = shown.length === 0 ? "none to speak of" : unit;
  return [{ title, aside, colour: `var(--layer-${colour})`, findings: shown.map(finding) }];
}

function groupsOf({ short_lived, chains, refaults }: Answer): Group[] {
  return [
    ...group(["Short-lived blocks", "freed within 1 ms", "rate", "temporary"], short_lived, (site) => site.blocks),
    ...group(
      ["Growing buffers", "allocations that reserving would save", "heap", "allocated"],
      chains,
      (site) => site.avoidable_allocations,
    ),
    ...group(
      ["Pages that fault again and again", "repeated faults", "zero-fill", "faults"],
      refaults,
      (site) => site.faults,
    ),
  ];
}

export function Churn({ recording }: TabProps): JSX.Element {
  const answer = useAnswer("churn", explained(selectedScope(recording)));
  return <Findings answer={answer} headline={answer.value?.text} groups={answer.value ? groupsOf(answer.value) : []} />;
}
