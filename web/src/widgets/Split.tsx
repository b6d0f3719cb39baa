import type { ComponentChildren, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { clamp } from "../clamp";
import { drag } from "./drag";

interface Props {
  /** The label of its divider, under which the position is remembered too. */
  label: string;
  direction: "row" | "column";
  /** The first part's share of the room, until the user moves the divider. */
  share: number;
  first: ComponentChildren;
  second: ComponentChildren;
}

const KEY_STEPS: Record<string, number> = { ArrowUp: -0.03, ArrowLeft: -0.03, ArrowDown: 0.03, ArrowRight: 0.03 };

/** Two parts, and a divider that the pointer or the arrow keys move. */
export function Split({ label, direction, share: initial, first, second }: Props): JSX.Element {
  const whole = useRef<HTMLDivElement>(null);
  const [share, setShare] = useState(() => Number(localStorage.getItem(label)) || initial);
  function resize(wanted: number): void {
    const possible = clamp(wanted, 0.12, 0.88);
    setShare(possible);
    localStorage.setItem(label, `${possible}`);
  }
  function follow({ clientX, clientY }: PointerEvent): void {
    const box = whole.current?.getBoundingClientRect();
    if (box) resize(direction === "row" ? (clientX - box.left) / box.width : (clientY - box.top) / box.height);
  }
  return (
    <div ref={whole} class={`split ${direction}`}>
      <div class="part" style={{ flex: `0 0 ${share * 100}%` }}>
        {first}
      </div>
      <hr
        tabIndex={0}
        aria-label={label}
        aria-orientation={direction === "row" ? "vertical" : "horizontal"}
        aria-valuenow={Math.round(share * 100)}
        onPointerDown={(event) => drag(event, follow)}
        onKeyDown={(event) => resize(share + (KEY_STEPS[event.key] ?? 0))}
        onDblClick={() => resize(initial)}
      />
      <div class="part">{second}</div>
    </div>
  );
}
