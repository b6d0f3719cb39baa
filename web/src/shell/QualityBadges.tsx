import type { JSX } from "preact";
import type { Recording } from "../api/types";
import { bytes, count, instant, sentence } from "../format";
import { Menu } from "../widgets/controls";
import { Icon } from "../widgets/Icon";

/** A reason that names an option says that the heap was not asked for. Other tools' files have none to ask for. */
function missesHeap({ whyNoHeap }: Recording): boolean {
  return whyNoHeap !== null && !/--only|--all|SmartPerf/.test(whyNoHeap);
}

function remarksOn({ quality, caveats, whyNoFaults, whyNoHeap, patched }: Recording): string[] {
  const patches = patched.length > 0 && `allocators patched: ${patched.join("; ")}`;
  const source = quality.faultSource === "ebpf" && "faults were traced with eBPF";
  const lacks = [whyNoFaults && `no page faults: ${whyNoFaults}`, whyNoHeap && `no heap: ${whyNoHeap}`];
  // Sampling has a paragraph of its own.
  const notes = caveats.filter(({ id, weight }) => weight === "note" && id !== "sampled").map(({ text }) => text);
  return [patches, source, ...lacks, ...notes].filter((remark) => typeof remark === "string");
}

/** Whether the figures are estimates, and whether events were lost. It is on the screen whenever a figure is. */
export function QualityBadges({ recording, showsName }: { recording: Recording; showsName: boolean }): JSX.Element {
  const { samplePeriod, lost, lostCallers } = recording.quality;
  const warnings = recording.caveats.filter(({ weight }) => weight !== "note");
  const heap = samplePeriod === null ? "Exact heap" : `Sampled every ${bytes(samplePeriod)}`;
  const isVoided = warnings.some(({ voids }) => voids);
  const { failure, detailFrom } = recording;
  const mishaps = [
    failure,
    missesHeap(recording) && "No heap",
    detailFrom > 0 && `Detail dropped before ${instant(detailFrom)}`,
  ];
  const isDoubtful = lost > 0 || lostCallers > 0 || warnings.length > 0 || mishaps.some(Boolean);
  const facts = [
    ...mishaps,
    recording.metrics.includes("live") && (isVoided ? "Incomplete heap" : heap),
    lost === 0 ? detailFrom === 0 && "No events lost" : `${count(lost)} lost`,
    lostCallers > 0 && `${count(lostCallers)} without callers`,
    warnings.length > 0 && `${warnings.length} ${warnings.length === 1 ? "warning" : "warnings"}`,
  ];
  const label = (
    <>
      <Icon name={isDoubtful || samplePeriod !== null ? "alert" : "check"} />
      {showsName && `${recording.name}: `}
      {facts.filter(Boolean).join(" · ")}
    </>
  );
  return (
    <Menu label={label} look={isDoubtful || samplePeriod !== null ? "badge doubtful" : "badge"}>
      <h3>How far to trust {recording.name}</h3>
      {samplePeriod !== null && <p>The heap's figures are estimates, scaled up from a sample of its blocks.</p>}
      {!isDoubtful && <p>The recording is whole, and no event was lost.</p>}
      {failure && <p class="warning">{failure}: the command may not have done all of its work.</p>}
      {warnings.map(({ text }) => (
        <p key={text} class="warning">
          {sentence(text)}
        </p>
      ))}
      {remarksOn(recording).map((remark) => (
        <p key={remark}>{sentence(remark)}</p>
      ))}
    </Menu>
  );
}
