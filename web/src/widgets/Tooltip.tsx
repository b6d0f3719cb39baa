import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clamp } from "../clamp";
import { Swatch } from "./controls";

const GAP = 14;

export interface Point {
  clientX: number;
  clientY: number;
}

/** Beside the pointer, on whichever side keeps it in the window. */
export function Tooltip({ at, children }: { at: Point; children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!element.current) return;
    const { offsetWidth, offsetHeight, style } = element.current;
    const fits = at.clientX + offsetWidth + 2 * GAP < innerWidth;
    style.left = `${Math.max(0, fits ? at.clientX + GAP : at.clientX - GAP - offsetWidth)}px`;
    style.top = `${clamp(at.clientY + GAP, 0, innerHeight - offsetHeight - GAP)}px`;
  });
  return (
    <div ref={element} class="tooltip" role="tooltip">
      {children}
    </div>
  );
}

/** A label and its value, with the colour of a layer if it is one. */
export function Fact({ label, value, layer }: { label: string; value: string; layer?: string }): JSX.Element {
  return (
    <div class="fact">
      {layer && <Swatch name={layer} />}
      <span>{label}</span>
      <b>{value}</b>
    </div>
  );
}
