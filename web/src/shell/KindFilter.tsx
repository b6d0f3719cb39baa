import type { ComponentChildren } from "preact";
import { kindLabel } from "../state/recordings";
import { go, toggled, view } from "../state/view";
import { Swatch } from "../widgets/controls";

/** The filter by event type, which is the legend of their colours too. */
export function KindFilter({ kinds }: { kinds: string[] }): ComponentChildren {
  const chosen = view.kinds.value;
  return (
    kinds.length > 0 && (
      <fieldset class={chosen.length > 0 ? "kinds narrowed" : "kinds"} aria-label="Event types">
        <button type="button" aria-pressed={chosen.length === 0} onClick={() => go({ kinds: [] })}>
          All types
        </button>
        {kinds.map((kind) => (
          <button
            key={kind}
            type="button"
            aria-pressed={chosen.includes(kind)}
            onClick={() => go({ kinds: toggled(chosen, kind) })}
          >
            <Swatch name={kind} />
            {kindLabel(kind)}
          </button>
        ))}
      </fieldset>
    )
  );
}
