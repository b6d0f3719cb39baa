// The first screen: for each of the usual questions its answer, and the few sites that matter most to it.

import type { JSX } from "preact";
import type { Caveat } from "../api/report";
import type { Highlight, HighlightLead, Recording } from "../api/types";
import { type Answer, useAnswer } from "../api/useAnswer";
import type { TabProps } from "../details/tabs";
import { sentence } from "../format";
import { selectedScope } from "../state/selection";
import { amend, go, type View, view } from "../state/view";
import { CaveatLine, QualifyingCaveats, VoidingCaveats } from "../widgets/Caveats";
import { Icon } from "../widgets/Icon";
import { LeadLinks } from "./FindingSide";
import { SiteName } from "./Findings";
import { explained, keysOf, type Site, useChosenLead } from "./finding";

/** Each with the view that has the whole answer. Without a scan, `leaked` gives way to the live heap. */
const TOPICS: [topic: string, whole: Partial<View>][] = [
  ["heap", { tab: "sites", metric: "live", at: "peak" }],
  ["ram", { tab: "rss", at: "peak" }],
  ["touchers", { tab: "functions", metric: "pss", at: "peak", whose: "toucher" }],
  ["growth", { tab: "growth" }],
  ["leaks", { tab: "sites", metric: "leaked", at: "end" }],
  ["holders", { tab: "call-tree", metric: "retained", at: "end", whose: "" }],
  ["churn", { tab: "churn" }],
];

interface CardProps {
  answer: Answer<Highlight | null>;
  whole: Partial<View>;
  /** Those that are not said around all the cards. */
  caveats: Caveat[];
  recording: Recording;
  chosen: HighlightLead | undefined;
  onChoose(lead: HighlightLead): void;
}

function Card({ answer, whole, caveats, recording, chosen, onChoose }: CardProps): JSX.Element | null {
  if (answer.error !== undefined) {
    return (
      <p class="caveat" role="alert">
        {sentence(answer.error)}
      </p>
    );
  }
  if (!answer.value) return null;
  const { title, headline, leads } = answer.value;
  return (
    <section class="highlight" aria-label={title}>
      <h3>
        <button
          type="button"
          class="link"
          title="Show all of it"
          onClick={() => go({ blocks: false, through: [], ...whole })}
        >
          {title}
          <Icon name="chevron" />
        </button>
        <span class="clipped" title={headline}>
          {headline}
        </span>
      </h3>
      {caveats
        .filter(({ voids }) => voids)
        .map(({ id, text }) => (
          <p key={id} class="muted" data-caveat={id}>
            {sentence(text)}
          </p>
        ))}
      <ul>
        {leads.map((lead, place) => (
          <li key={place} aria-current={lead === chosen}>
            <button type="button" class="finding" onClick={() => onChoose(lead)}>
              <b data-exact={lead.exact}>{lead.figure}</b>
              <SiteName site={lead.site} />
              <span class="muted">{lead.remark}</span>
              {lead.text && lead === chosen && <p>{lead.text}</p>}
            </button>
            <LeadLinks lead={lead} recording={recording} onFollow={() => onChoose(lead)} />
          </li>
        ))}
      </ul>
      <CaveatLine caveats={caveats} />
    </section>
  );
}

/** The caveats that go around all the cards: notes, those that several share, and those that void a figure. */
function generalCaveats(highlights: Highlight[]): Caveat[] {
  const byText = new Map<string, Caveat>();
  for (const { title, leads, caveats } of highlights) {
    for (const caveat of caveats) {
      const { text, voids, weight } = caveat;
      const isShared = highlights.filter((other) => other.caveats.some((it) => it.text === text)).length > 1;
      const isGeneral = isShared || weight === "note" || (voids && leads.length > 0);
      if (isGeneral && !byText.get(text)?.voids)
        byText.set(text, isShared ? caveat : { ...caveat, text: `${title}: ${text}` });
    }
  }
  return [...byText.values()];
}

export function Summary({ recording }: TabProps): JSX.Element {
  const selection = explained(selectedScope(recording));
  // A browser makes six requests at a time, so at first the others wait for the peak, and leave room for the timeline.
  const peak = useAnswer("highlight", { selection, topic: "heap" });
  const hasBegun = peak.value !== undefined || peak.error !== undefined;
  const others = TOPICS.slice(1).map(([topic]) => useAnswer("highlight", hasBegun ? { selection, topic } : null));
  const answers = [peak, ...others];
  const leads = answers.flatMap(({ value }) => value?.leads ?? []);
  const keys = keysOf(
    answers.flatMap(({ value }) => value?.leads.map(({ site }): [string, Site] => [value.title, site]) ?? []),
  );
  const chosen = leads[keys.indexOf(view.finding.value)] ?? leads.find(({ site }) => "callers" in site);
  useChosenLead(chosen);

  const general = generalCaveats(answers.flatMap(({ value }) => value ?? []));
  return (
    <>
      <VoidingCaveats caveats={general} />
      <div class="panel" aria-busy={answers.some(({ isBusy }) => isBusy)}>
        <div class="findings highlights">
          {answers.map((answer, place) => (
            <Card
              key={place}
              answer={answer}
              whole={TOPICS[place]?.[1] ?? {}}
              caveats={answer.value?.caveats.filter(({ text }) => !general.some((it) => it.text.endsWith(text))) ?? []}
              recording={recording}
              chosen={chosen}
              onChoose={(lead) => amend({ finding: keys[leads.indexOf(lead)] })}
            />
          ))}
          {recording.patched.length > 0 && (
            <p class="caveat note">Allocators patched: {recording.patched.join("; ")}.</p>
          )}
          <QualifyingCaveats caveats={general} />
        </div>
      </div>
    </>
  );
}
