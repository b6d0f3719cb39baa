// What hovering over a lane shows.

import type { ComponentChildren, JSX } from "preact";
import type { Probe } from "../api/types";
import { bytes, count, counted, duration, instant, stretch } from "../format";
import { kindLabel } from "../state/recordings";
import { Fact, type Point, Tooltip } from "../widgets/Tooltip";
import type { Plotted } from "./drawTrack";

const LAYERS: Record<string, [label: string, show: (value: number) => string]> = {
  heap: ["Live heap, at most", bytes],
  rate: ["Allocated", (value) => `${bytes(value)}/s`],
  allocations: ["Allocations", count],
  anonymous: ["Anonymous", bytes],
  file: ["Files", bytes],
  shared: ["Shared memory", bytes],
  swap: ["In swap", bytes],
  rss: ["RSS", bytes],
};

interface FaultTipProps {
  at: Point;
  time: number;
  probe: Probe;
  showsSpans: boolean;
}

export function FaultTip({ at, time, probe, showsSpans }: FaultTipProps): JSX.Element {
  const more = probe.inProgress - probe.events.length;
  return showsSpans ? (
    <Tooltip at={at}>
      <small>{instant(time, 1)}</small>
      <strong>{counted(probe.inProgress, "fault")} in progress</strong>
      {probe.events.map(({ id, kind, thread, address, duration: length }) => (
        <div key={id}>
          <Fact layer={kind} label={kindLabel(kind)} value={duration(length)} />
          <small class="indented">
            {thread} at {address}
          </small>
        </div>
      ))}
      {more > 0 && <small>and {count(more)} more</small>}
    </Tooltip>
  ) : (
    <Tooltip at={at}>
      <small>{stretch(probe.from, probe.to, 1e6)}</small>
      <strong>{counted(probe.count, "fault")} in these 10 ms</strong>
      {probe.layers.map(({ name, values }) => (
        <Fact key={name} layer={name} label={kindLabel(name)} value={count(values[0] ?? 0)} />
      ))}
    </Tooltip>
  );
}

export function BucketTip({ at, time, grid, track }: { at: Point; time: number } & Plotted): ComponentChildren {
  const bucket = Math.floor((time - grid.start) / grid.step);
  const from = grid.start + bucket * grid.step;
  const facts = [...track.layers, ...(track.asides ?? [])].map((layer) => {
    const [[label, show], value] = [LAYERS[layer.name] ?? [layer.name, count], layer.values[bucket] ?? 0];
    const swatch = track.layers.includes(layer) ? layer.name : undefined;
    return <Fact key={label} layer={swatch} label={label} value={show(value)} />;
  });
  return (
    bucket >= 0 &&
    bucket < grid.count && (
      <Tooltip at={at}>
        <small>{stretch(from, from + grid.step, grid.step)}</small>
        {facts}
      </Tooltip>
    )
  );
}
