// What a view of the call tree says about itself: that it is empty, or what it adds up to and how far to trust that.

import type { ComponentChildren, JSX } from "preact";
import type { TreeHeading, TreeQuestion } from "../api/types";
import type { Answer } from "../api/useAnswer";
import { bytes, counted, figure, instant } from "../format";
import { CaveatLine } from "../widgets/Caveats";
import { Empty, Status } from "../widgets/Status";
import { Change } from "./columns";
import { nounOf } from "./question";

interface Props {
  tree: TreeQuestion;
  answer: Answer<TreeHeading>;
}

export function TreeStatus({ tree, answer, isEmpty }: Props & { isEmpty: boolean }): JSX.Element {
  const isFiltered = Boolean(tree.keyword) || (tree.leastCount ?? tree.greatestCount) !== undefined;
  return (
    <Status answer={answer} isEmpty={isEmpty}>
      {isFiltered ? (
        <Empty title="Nothing matches">No stack passes the filters.</Empty>
      ) : (
        <Empty title={tree.base ? "Nothing changed" : `No ${nounOf(tree.metric) ?? "page"}s here`}>
          Try another metric, or another stretch of time.
        </Empty>
      )}
    </Status>
  );
}

export function TreeFooter({ tree, answer, children }: Props & { children?: ComponentChildren }): JSX.Element {
  if (!answer.value) return <footer class="footer" />;
  const { total, unit, time, isComparison, quality, caveats } = answer.value;
  const noun = nounOf(tree.metric);
  const isAtOthersPeak = tree.measured.at === "peak" && Boolean(tree.measured.scope.tids?.length);
  return (
    <footer class="footer">
      <b data-exact={total.value}>
        {isComparison ? <Change value={total.value} text={figure(total.value, unit)} /> : figure(total.value, unit)}
      </b>
      <span>
        {isComparison && `from ${figure(total.before, unit)} to ${figure(total.after, unit)}`}
        {!isComparison && noun && (unit === "count" ? `${noun}s` : `in ${counted(total.count, noun)}`)}
        {!isComparison && time !== null && ` at ${instant(time)}`}
        {!isComparison && isAtOthersPeak && ", when the whole process was at its peak"}
        {quality.samplePeriod !== null && `, estimated from a sample every ${bytes(quality.samplePeriod)}`}
      </span>
      {children}
      {/* Sampling is stated beside the total. */}
      <CaveatLine caveats={caveats.filter(({ id }) => id !== "sampled")} />
    </footer>
  );
}
