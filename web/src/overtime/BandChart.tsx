import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Answer } from "../api/useAnswer";
import { bytes, instant, shortName } from "../format";
import { amend, view } from "../state/view";
import { Canvas } from "../widgets/Canvas";
import { Swatch } from "../widgets/controls";
import { Status } from "../widgets/Status";
import { Fact, Tooltip } from "../widgets/Tooltip";
import { useSize } from "../widgets/useSize";
import { bandAt, type Chart, drawBands } from "./drawBands";

interface Props {
  title: string;
  answer: Answer<unknown>;
  chart: Chart | undefined;
}

/** A chart, beside its legend. A click on a band or on its name chooses it. */
export function BandChart({ title, answer, chart }: Props): JSX.Element {
  const sheet = useRef<HTMLDivElement>(null);
  const [size, chosen] = [useSize(sheet), view.finding.value];
  const [pointer, setPointer] = useState<PointerEvent | undefined>(undefined);
  const under = ({ offsetX, offsetY }: PointerEvent) => chart && bandAt(chart, size, offsetX, offsetY);
  const [hovered, topDown] = [pointer && under(pointer), chart?.bands.toReversed() ?? []];
  return (
    <section class="bands panel" aria-label={title} aria-busy={answer.isBusy}>
      <div
        ref={sheet}
        class="panel plot"
        style={{ cursor: hovered?.band ? "pointer" : "" }}
        onPointerMove={setPointer}
        onPointerLeave={() => setPointer(undefined)}
        onPointerDown={(event) => amend({ finding: under(event)?.band?.key ?? "" })}
      >
        <Canvas
          {...size}
          label={title}
          draw={(pen) => chart && drawBands(pen, chart, size, chosen)}
          inputs={[answer.value, chosen]}
        />
      </div>
      <div class="legend">
        <h3>
          {title} <small>at most</small>
        </h3>
        {topDown.map(({ key, label, layer, values }) => (
          <button
            key={key}
            type="button"
            title={label}
            aria-pressed={key === chosen}
            onClick={() => amend({ finding: key === chosen ? "" : key })}
          >
            <Swatch name={layer} />
            <span class="clipped symbol">{shortName(label, 40)}</span>
            <b data-exact={Math.max(...values)}>{bytes(Math.max(...values))}</b>
          </button>
        ))}
      </div>
      <Status answer={answer} />
      {pointer && hovered && (
        <Tooltip at={pointer}>
          <small>{instant(chart?.times[hovered.place] ?? 0)}</small>
          {topDown
            .filter(({ values }) => values[hovered.place])
            .map(({ key, label, layer, values }) => (
              <Fact key={key} layer={layer} label={shortName(label, 40)} value={bytes(values[hovered.place] ?? 0)} />
            ))}
        </Tooltip>
      )}
    </section>
  );
}
