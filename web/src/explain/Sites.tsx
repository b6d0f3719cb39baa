// The lines of the user's own code that are charged with a metric.

import type { JSX } from "preact";
import type { Table as Answer, SiteFields } from "../api/report";
import { useAnswer } from "../api/useAnswer";
import type { TabProps } from "../details/tabs";
import { figure, percent } from "../format";
import { selectedScope } from "../state/selection";
import { go, view } from "../state/view";
import { HeaviestStack } from "../tree/HeaviestStack";
import { MetricControls } from "../tree/MetricControls";
import { currentMetric, currentMoment, nounOf, SITES_METRIC, selectedLevel, selectedTree } from "../tree/question";
import { Select } from "../widgets/controls";
import { Findings, type Group } from "./Findings";
import { chosenLead, explained, namesOf, sourceOf } from "./finding";
import { SiteBlocks } from "./SiteBlocks";

type SiteRow = Answer["rows"][number] & SiteFields;

const CALLERS = [0, 1, 2, 4].map((value) => ({ value, label: value ? `By ${value} of their callers` : "By line" }));

/** A count says what it counts. */
function amount(value: number, { unit, metric }: Answer): string {
  return unit === "count" ? `${figure(value, unit)} ${nounOf(metric)}${value === 1 ? "" : "s"}` : figure(value, unit);
}

function groupOf(answer: Answer): Group {
  const findings = (answer.rows as SiteRow[]).map(({ self, ...row }) => ({
    site: { ...row, name: row.function },
    exact: self,
    figure: amount(self, answer),
    share: currentMoment(answer.metric) === "change" ? undefined : percent((100 * self) / answer.total),
  }));
  return { title: "Nearest lines of your own code", colour: "var(--layer-heap)", findings };
}

export function Sites({ recording }: TabProps): JSX.Element {
  const [metric, callers] = [currentMetric([recording], SITES_METRIC), view.callers.value ?? 0];
  const { scope, at } = selectedLevel(recording, metric);
  const answer = useAnswer("sites", { selection: explained(scope), metric, blocks: view.blocks.value, at, callers });
  const site = ["live", "allocated", "temporary"].includes(metric) && chosenLead.value?.site;
  const controls = (
    <>
      <MetricControls recording={recording} usual={SITES_METRIC} isPlain />
      <Select label="Callers" options={CALLERS} value={callers} onChange={(callers) => go({ callers })} />
    </>
  );
  const whose = at === "peak" && scope.tids?.length ? ", when the whole process was at its peak" : "";
  const headline = answer.value && `${amount(answer.value.total, answer.value)} in all${whose}`;
  return (
    <>
      <Findings
        answer={answer}
        headline={headline}
        controls={controls}
        groups={answer.value ? [groupOf(answer.value)] : []}
      />
      {site && recording.hasAllocationRate && <SiteBlocks scope={selectedScope(recording)} site={site} />}
    </>
  );
}

/** The heaviest stack through the chosen site, and that site's source. */
export function SiteStack({ recording }: TabProps): JSX.Element {
  const [site, unfiltered] = [chosenLead.value?.site, { keyword: "", whose: "allocator" as const }];
  const names = site ? namesOf(site) : [];
  const tree = {
    ...selectedTree(recording, SITES_METRIC),
    ...unfiltered,
    throughSymbols: names.slice(0, 1),
    path: names.slice(1),
  };
  return <HeaviestStack tree={tree} symbol={site?.name} source={site && sourceOf(site)} via={site?.via} />;
}
