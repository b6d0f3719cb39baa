// The tabs under the timeline. A new one is a row here.

import type { ComponentChildren } from "preact";
import type { Recording } from "../api/types";
import { Churn } from "../explain/Churn";
import { FindingPath, FindingStack } from "../explain/FindingSide";
import { Growth } from "../explain/Growth";
import { OwnerStack, Owners } from "../explain/Owners";
import { Rss } from "../explain/Rss";
import { SiteStack, Sites } from "../explain/Sites";
import { Summary } from "../explain/Summary";
import { BandDetails, OverTime } from "../overtime/OverTime";
import { hasFaults, hasHeap } from "../state/recordings";
import { selectedScope } from "../state/selection";
import { CallTree } from "../tree/CallTree";
import { FunctionStack, Functions } from "../tree/Functions";
import { HeaviestStack, SelectedStack } from "../tree/HeaviestStack";
import { MetricControls } from "../tree/MetricControls";
import { selectedTree } from "../tree/question";
import { Addresses, AreaList } from "./Addresses";
import { EventStack, Events } from "./Events";
import { Statistics } from "./Statistics";

export interface TabProps {
  recording: Recording;
}

export interface Tab<Props = TabProps> {
  /** Its name in the URL. */
  id: string;
  label: string;
  /** Why it has nothing to show, if so. */
  whyNot?(props: Props): string | undefined;
  Main(props: Props): ComponentChildren;
  Side(props: Props): ComponentChildren;
}

function lacksFaults({ recording }: TabProps): string | undefined {
  if (hasFaults(recording)) return undefined;
  return `This recording holds no page faults: ${recording.whyNoFaults ?? "they were not traced"}`;
}

function lacksHeap({ recording }: TabProps): string | undefined {
  if (hasHeap(recording)) return undefined;
  return `This recording holds no heap: ${recording.whyNoHeap ?? "it was not recorded"}`;
}

function lacksMemory(props: TabProps): string | undefined {
  return props.recording.metrics.includes("resident") ? undefined : lacksHeap(props);
}

export const TABS: Tab[] = [
  { id: "summary", label: "Summary", whyNot: lacksMemory, Main: Summary, Side: FindingStack },
  { id: "over-time", label: "Over Time", whyNot: lacksMemory, Main: OverTime, Side: BandDetails },
  { id: "sites", label: "Sites", whyNot: lacksHeap, Main: Sites, Side: SiteStack },
  {
    id: "statistics",
    label: "Statistics",
    whyNot: lacksFaults,
    Main: Statistics,
    Side: ({ recording }) => (
      <HeaviestStack tree={{ metric: "fault-time", measured: { scope: selectedScope(recording) } }} />
    ),
  },
  {
    id: "call-tree",
    label: "Call Tree",
    Main: ({ recording }) => (
      <CallTree tree={selectedTree(recording)}>
        <MetricControls recording={recording} />
      </CallTree>
    ),
    Side: ({ recording }) => <SelectedStack tree={selectedTree(recording)} />,
  },
  {
    id: "functions",
    label: "Top Functions",
    Main: ({ recording }) => (
      <Functions tree={selectedTree(recording)}>
        <MetricControls recording={recording} />
      </Functions>
    ),
    Side: ({ recording }) => <FunctionStack tree={selectedTree(recording)} />,
  },
  { id: "events", label: "Events", whyNot: lacksFaults, Main: Events, Side: EventStack },
  { id: "addresses", label: "Addresses", whyNot: lacksFaults, Main: Addresses, Side: AreaList },
  { id: "owners", label: "Owners", whyNot: lacksFaults, Main: Owners, Side: OwnerStack },
  { id: "rss", label: "RSS", Main: Rss, Side: FindingPath },
  { id: "growth", label: "Growth", Main: Growth, Side: FindingPath },
  { id: "churn", label: "Churn", Main: Churn, Side: FindingPath },
];
