import type { ComponentChildren, JSX } from "preact";
import { sentence } from "../format";
import { go, view } from "../state/view";
import { Split } from "../widgets/Split";
import { Empty } from "../widgets/Status";
import { useKeys } from "../widgets/useKeys";
import type { Tab } from "./tabs";

/** The first tabs have the keys 1 to 9. The timeline has 0. */
const DIGITS = 9;

interface Props<Given> {
  tabs: Tab<Given>[];
  /** What each tab is given. */
  given: Given;
  /** Goes at the end of the tab bar. */
  children?: ComponentChildren;
}

/** A bar of tabs, the current one, and its side panel. */
export function Details<Given extends object>({ tabs, given, children }: Props<Given>): JSX.Element | null {
  const tab = tabs.find(({ id }) => id === view.tab.value) ?? tabs.find(({ whyNot }) => !whyNot?.(given));
  const step = (by: number): void => go({ tab: tabs.at(((tab ? tabs.indexOf(tab) : 0) + by) % tabs.length)?.id });
  const digits = tabs.slice(0, DIGITS).map(({ id }, index) => [`${index + 1}`, () => go({ tab: id })]);
  useKeys({ ...Object.fromEntries(digits), "[": () => step(-1), "]": () => step(1) });
  if (!tab) return null;
  const whyNot = tab.whyNot?.(given);
  const main = (
    <>
      <div class="tab-bar">
        <div role="tablist">
          {tabs.map(({ id, label }) => (
            <button key={id} type="button" role="tab" aria-selected={id === tab.id} onClick={() => go({ tab: id })}>
              {label}
            </button>
          ))}
        </div>
        {children}
      </div>
      <div key={tab.id} class="panel" role="tabpanel" aria-label={tab.label}>
        {whyNot ? <Empty title="Nothing to show">{sentence(whyNot)}</Empty> : <tab.Main {...given} />}
      </div>
    </>
  );
  const side = <aside class="panel side">{!whyNot && <tab.Side key={tab.id} {...given} />}</aside>;
  return <Split label="Resize the side panel" direction="row" share={0.76} first={main} second={side} />;
}
