// What all explanations are made of: groups of findings, and what cannot be answered.

import type { ComponentChildren, JSX } from "preact";
import { shortName } from "../format";
import { amend, view } from "../state/view";
import { HideSystem } from "../tree/Filters";
import { caveatsOf, type Qualified, QualifyingCaveats, VoidingCaveats } from "../widgets/Caveats";
import { Status } from "../widgets/Status";
import { keysOf, type Lead, type Site, useChosenLead, where } from "./finding";

interface Finding extends Lead {
  exact: number;
  figure: string;
  share?: string;
  /** Goes before its name. */
  prefix?: string;
  text?: string;
  picture?: ComponentChildren;
}

export interface Group {
  title: string;
  /** Its colour, as a CSS value. */
  colour?: string;
  aside?: ComponentChildren;
  findings: Finding[];
}

/** A site's function, its line, what it called and its nearest caller. */
export function SiteName({ site, prefix }: { site: Site; prefix?: string }): JSX.Element {
  const caller = site.callers?.[0];
  return (
    <span class="clipped" title={site.name}>
      {prefix && <span class="muted">{prefix} </span>}
      <span class="symbol">{shortName(site.name, 60)}</span>
      <small>{where(site)}</small>
      {site.via && <small>via {shortName(site.via, 40)}</small>}
      {caller && <small>from {shortName(caller.name, 60)}</small>}
    </span>
  );
}

function Row({ finding, isChosen, onChoose }: { finding: Finding; isChosen: boolean; onChoose(): void }): JSX.Element {
  const { site, exact, figure, share, prefix, text, picture } = finding;
  return (
    <li aria-current={isChosen}>
      <button type="button" class="finding" onClick={onChoose}>
        <b data-exact={exact}>{figure}</b>
        <SiteName site={site} prefix={prefix} />
        {share && <span class="muted">{share}</span>}
        {picture}
        {text && <p>{text}</p>}
      </button>
    </li>
  );
}

interface Props {
  answer: Qualified;
  headline?: string;
  groups: Group[];
  controls?: ComponentChildren;
  /** Goes above the groups. */
  children?: ComponentChildren;
}

export function Findings({ answer, headline, groups, controls, children }: Props): JSX.Element {
  const all = groups.flatMap(({ findings }) => findings);
  const keys = keysOf(
    groups.flatMap(({ title, findings }) => findings.map(({ site }): [string, Site] => [title, site])),
  );
  const chosen = all[keys.indexOf(view.finding.value)] ?? all[0];
  useChosenLead(chosen);
  return (
    <>
      <div class="toolbar">
        <strong class="clipped headline">{headline}</strong>
        <span class="spacer" />
        {controls}
        <HideSystem />
      </div>
      <VoidingCaveats caveats={caveatsOf(answer)} />
      <div class="panel" aria-busy={answer.isBusy}>
        <div class="findings">
          {children}
          {groups.map((group) => (
            <section key={group.title} aria-label={group.title}>
              <h3>
                <i class="swatch" style={{ background: group.colour ?? "var(--border-strong)" }} />
                {group.title}
                <span class="muted">{group.aside}</span>
              </h3>
              <ul>
                {group.findings.map((finding) => {
                  const key = keys[all.indexOf(finding)];
                  const choose = (): void => amend({ finding: key });
                  return <Row key={key} finding={finding} isChosen={finding === chosen} onChoose={choose} />;
                })}
              </ul>
            </section>
          ))}
          <QualifyingCaveats caveats={caveatsOf(answer)} />
        </div>
        <Status answer={answer} />
      </div>
    </>
  );
}
