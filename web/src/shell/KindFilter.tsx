import type { ComponentChildren } from "preact";
import { kindLabel } from "../state/recordings";
import { ALL_EVENTS } from "../state/selection";
import { go, toggled, view } from "../state/view";
import { Swatch } from "../widgets/controls";

/** The selected event, and the kind that the events are narrowed to, may be none of the new ones. */
function choose(kinds: string[]): void {
  const under = view.underKind.value;
  const staysNarrowed = under === "" || kinds.length === 0 || kinds.includes(under);
  go({ kinds, ...(kinds.length > 0 && { event: undefined }), ...(!staysNarrowed && ALL_EVENTS) });
}

/** The filter by event type, which is the legend of their colours too. */
export function KindFilter({ kinds }: { kinds: string[] }): ComponentChildren {
  const chosen = view.kinds.value;
  return (
    kinds.length > 0 && (
      <fieldset class={chosen.length > 0 ? "kinds narrowed" : "kinds"} aria-label="Event types">
        <button type="button" aria-pressed={chosen.length === 0} onClick={() => choose([])}>
          All types
        </button>
        {kinds.map((kind) => (
          <button
            key={kind}
            type="button"
            aria-pressed={chosen.includes(kind)}
            onClick={() => choose(toggled(chosen, kind))}
          >
            <Swatch name={kind} />
            {kindLabel(kind)}
          </button>
        ))}
      </fieldset>
    )
  );
}
