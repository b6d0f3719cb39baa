import type { JSX } from "preact";
import type { Times } from "../state/fields";
import { go, toggled, view } from "../state/view";
import { Canvas } from "../widgets/Canvas";
import { Icon } from "../widgets/Icon";
import { drawTrack, type Plotted } from "./drawTrack";
import { FAMILIES, type LaneRow } from "./lanes";

interface Props {
  row: LaneRow;
  plotted: Plotted | undefined;
  times: Times;
  width: number;
  /** Before this time the file has kept only totals. */
  droppedUntil: number;
}

export function Lane({ row, plotted, times, width, droppedUntil }: Props): JSX.Element {
  const { key, family, heading, lane, depth, isOpen } = row;
  const title = depth === 0 ? FAMILIES[family].title : `${heading?.name} (${lane.tid ?? lane.pid})`;
  // A page that several processes share is in the RSS of each.
  const isSum = family === "rss" && depth === 0 && (heading?.children.length ?? 0) > 1;
  return (
    <div class="lane" data-lane={key} style={{ top: `${row.top}px`, height: `${row.height}px`, "--depth": depth }}>
      <button
        type="button"
        class="lane-heading"
        aria-disabled={isOpen === null}
        aria-expanded={isOpen ?? undefined}
        title={isSum ? "The sum over processes counts shared pages more than once" : title}
        onClick={() => isOpen !== null && go({ openLanes: toggled(view.openLanes.value, key) })}
      >
        <span class="twisty">{isOpen !== null && <Icon name="chevron" />}</span>
        <span class={depth === 0 ? "clipped family" : "clipped"}>{isSum ? `${title}, summed` : title}</span>
        <small data-exact={heading?.figure}>
          {depth > 0 && (depth === 1 ? "process · " : family === "heap" ? "thread · its own " : "thread · ")}
          {heading ? FAMILIES[family].summary(heading.figure) : "loading…"}
        </small>
      </button>
      <Canvas
        width={width}
        height={row.height - 1}
        label={`${title} over time`}
        draw={(pen) => drawTrack(pen, row, plotted, times, width, droppedUntil)}
        inputs={[plotted?.track, heading, droppedUntil, ...times]}
      />
    </div>
  );
}
