// What all explanations are made of: groups of findings, the path to the chosen one, and what cannot be answered.

import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { CallPath, Site as Place } from "../api/report";
import type { ExplainQuestion, Scope } from "../api/types";
import { fileName, shortName } from "../format";
import { amend, view } from "../state/view";
import { HideSystem } from "../tree/Filters";
import { caveatsOf, type Qualified, QualifyingCaveats, VoidingCaveats } from "../widgets/Caveats";
import { Empty, Status } from "../widgets/Status";

/** A row of the ledger that is a file, or the rest, has only a name. */
type Site = Pick<CallPath, "name"> & Partial<CallPath>;

interface Finding {
  site: Site;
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

export const chosenSite = signal<Site | undefined>(undefined);

export function explained(scope: Scope): ExplainQuestion {
  return { scope, hideSystem: view.hideSystem.value };
}

function where({ file, line, library }: Partial<Place>): string {
  return file ? `${fileName(file)}${line ? `:${line}` : ""}` : library?.startsWith("[") ? "" : (library ?? "");
}

/** It stays the same when the findings change their order. */
function keyOf(group: Group, { site }: Finding): string {
  const callers = site.callers?.flatMap(({ name, line }) => [name, line]) ?? [];
  return [group.title, site.name, site.file, site.line, ...callers].join("|");
}

function Row({ finding, isChosen, onChoose }: { finding: Finding; isChosen: boolean; onChoose(): void }): JSX.Element {
  const { site, exact, figure, share, prefix, text, picture } = finding;
  const caller = site.callers?.[0];
  return (
    <li aria-current={isChosen}>
      <button type="button" class="finding" onClick={onChoose}>
        <b data-exact={exact}>{figure}</b>
        <span class="clipped">
          {prefix && <span class="muted">{prefix} </span>}
          <span class="symbol">{shortName(site.name, 60)}</span>
          <small>{where(site)}</small>
          {site.via && <small>via {shortName(site.via, 40)}</small>}
          {caller && <small>from {shortName(caller.name, 60)}</small>}
        </span>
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
  const all = groups.flatMap((group) => group.findings.map((finding) => ({ key: keyOf(group, finding), finding })));
  const chosen = all.find(({ key }) => key === view.finding.value) ?? all[0];
  useLayoutEffect(() => {
    chosenSite.value = chosen?.finding.site;
  });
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
                  const key = keyOf(group, finding);
                  const choose = (): void => amend({ finding: key });
                  return <Row key={key} finding={finding} isChosen={finding === chosen?.finding} onChoose={choose} />;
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

/** The chosen finding's line, and those that called it. */
export function FindingPath(): JSX.Element {
  const site = chosenSite.value;
  return (
    <>
      <h2 class="side-title">Call Path</h2>
      {site?.callers ? (
        <ol class="stack" aria-label="Call Path">
          {[site, ...site.callers].map((place, depth) => (
            <li key={depth}>
              <div class="frame">
                <span class="clipped symbol" title={place.name}>
                  {shortName(place.name, 60)}
                </span>
                <span />
                <small class="clipped" title={place.file ?? undefined}>
                  {[place.file && where(place), place.library].filter(Boolean).join(" · ")}
                </small>
              </div>
            </li>
          ))}
        </ol>
      ) : (
        <Empty title="No call path">Choose a finding that names a function.</Empty>
      )}
    </>
  );
}
