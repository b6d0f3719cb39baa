// An answer's caveats. Those that void it go above it, and those that qualify it go after it.

import { createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Caveat } from "../api/report";
import type { Answer } from "../api/useAnswer";
import { sentence } from "../format";
import { Icon } from "./Icon";

export type Qualified = Answer<{ caveats: Caveat[] }>;

/** The caveats that the page shows above all of its answers, so that a tab does not repeat them. */
export const ShownAbove = createContext<Caveat[]>([]);

export function caveatsOf(answer: Qualified): Caveat[] {
  return answer.value?.caveats ?? [];
}

export function VoidingCaveats({ caveats }: { caveats: Caveat[] }): JSX.Element | null {
  const shown = useContext(ShownAbove).filter(({ voids }) => voids);
  const voiding = caveats.filter(({ id, voids }) => voids && !shown.some((other) => other.id === id));
  if (voiding.length === 0) return null;
  return (
    <div class="voiding" role="alert">
      {voiding.map(({ id, text }) => (
        <p key={text} data-caveat={id}>
          <Icon name="alert" />
          {sentence(text)}
        </p>
      ))}
    </div>
  );
}

/** In full, where there is room to scroll. */
export function QualifyingCaveats({ caveats }: { caveats: Caveat[] }): JSX.Element {
  return (
    <>
      {caveats
        .filter(({ voids }) => !voids)
        .map(({ id, text, weight }) => (
          <p key={text} class={weight === "note" ? "caveat note" : "caveat"} data-caveat={id}>
            {sentence(text)}
          </p>
        ))}
    </>
  );
}

/** The qualifying caveats on one line of a footer. Its tooltip has them in full. */
export function CaveatLine({ caveats }: { caveats: Caveat[] }): JSX.Element | null {
  const qualifying = caveats.filter(({ voids }) => !voids);
  if (qualifying.length === 0) return null;
  const warns = qualifying.some(({ weight }) => weight === "warning");
  return (
    <span class={warns ? "remark warning" : "remark"} title={qualifying.map(({ text }) => sentence(text)).join("\n\n")}>
      {warns && <Icon name="alert" />}
      <span class="clipped">
        {qualifying.map(({ id, text }) => (
          <span key={text} data-caveat={id}>
            {sentence(text)}{" "}
          </span>
        ))}
      </span>
    </span>
  );
}

/** For a view that has no footer of its own. */
export function CaveatFooter({ caveats }: { caveats: Caveat[] }): JSX.Element | null {
  if (caveats.every(({ voids }) => voids)) return null;
  return (
    <footer class="footer">
      <CaveatLine caveats={caveats} />
    </footer>
  );
}
