// The sizes and the lifetimes of one site's blocks.

import type { JSX } from "preact";
import type { Scope } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { bytes, count, duration, shortName } from "../format";
import { CaveatFooter } from "../widgets/Caveats";
import { Status } from "../widgets/Status";
import { explained, type Site, sourceOf } from "./finding";

type Bar = [label: string, blocks: number];

function Histogram({ label, title, bars }: { label: string; title: string; bars: Bar[] }): JSX.Element {
  const most = Math.max(1, ...bars.map(([, blocks]) => blocks));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="histogram scrolling" aria-label={label} tabIndex={0}>
      <h3 class="clipped">{title}</h3>
      {bars.map(([range, blocks]) => (
        <p key={range}>
          <span>{range}</span>
          <i style={{ width: `${(100 * blocks) / most}%` }} />
          <b data-exact={blocks}>{count(blocks)}</b>
        </p>
      ))}
    </section>
  );
}

export function SiteBlocks({ scope, site }: { scope: Scope; site: Site }): JSX.Element {
  const answer = useAnswer("site-blocks", { selection: explained(scope), function: site.name, source: sourceOf(site) });
  const { sizes = [], lifetimes = [], unfreed, caveats = [] } = answer.value ?? {};
  const round = (time: number): string => duration(time).replace(/\.0+ /, " ");
  const bySize = sizes.map(([least, greatest, blocks]): Bar => {
    return [least === greatest ? bytes(least) : `${bytes(least)} – ${bytes(greatest)}`, blocks];
  });
  const byAge = lifetimes.map(([under, blocks], place): Bar => {
    return [under === null ? `over ${round(lifetimes[place - 1]?.[0] ?? 0)}` : `under ${round(under)}`, blocks];
  });
  byAge.push(["never freed", unfreed ?? 0]);
  const own = caveats.filter(({ id }) => ["skimmed", "only-dumps"].includes(id)).map((it) => ({ ...it, voids: false }));
  return (
    <>
      <div class="beneath panel" aria-busy={answer.isBusy}>
        <Histogram label="Sizes" title={`Blocks that ${shortName(site.name, 40)} allocated, by size`} bars={bySize} />
        <Histogram label="Lifetimes" title="How long they lived" bars={byAge.filter(([, blocks]) => blocks > 0)} />
        <Status answer={answer} />
      </div>
      <CaveatFooter caveats={own} />
    </>
  );
}
