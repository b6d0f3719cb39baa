// A function's source, with each line's figures.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Excerpt, Frame, Source, TreeQuestion } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { counted, figure, fileName, sentence } from "../format";
import { Empty, Status } from "../widgets/Status";
import { Change, SymbolName } from "./columns";

interface ListingProps {
  excerpt: Excerpt;
  source: Source;
  /** The line that the stack above passes through. */
  current?: number;
}

function Listing({ excerpt, source: { unit, isChange }, current }: ListingProps): JSX.Element {
  const { lines, problem } = excerpt;
  const file = excerpt.path ?? excerpt.file;
  const heaviest = Math.max(1, ...lines.map(({ total }) => Math.abs(total)));
  return (
    <section>
      <header>
        {file && (
          <h3 class="clipped" title={file}>
            {fileName(file)}
          </h3>
        )}
        {problem && <p role="note">{sentence(problem)}</p>}
      </header>
      <ol>
        {lines.map(({ line, self, total, text }, index) => (
          <li
            key={line}
            class={line - (lines[index - 1]?.line ?? line) > 1 ? "after-gap" : undefined}
            aria-current={line === current && "location"}
            style={{ "--heat": total === 0 ? "0%" : `${6 + (22 * Math.abs(total)) / heaviest}%` }}
          >
            <span
              class="weight"
              data-own={self}
              data-total={total}
              title={`Weight ${figure(total, unit)}, of which Local ${figure(self, unit)}`}
            >
              {total !== 0 && (isChange ? <Change value={total} text={figure(total, unit)} /> : figure(total, unit))}
            </span>
            <span class="line-number">{line || "?"}</span>
            <code>{text}</code>
          </li>
        ))}
      </ol>
    </section>
  );
}

export function SourceLines({
  tree,
  frame,
}: {
  tree: TreeQuestion;
  frame?: Pick<Frame, "name" | "source">;
}): JSX.Element {
  const answer = useAnswer("source", frame ? { tree, function: frame.name } : null);
  const source = answer.value;
  const [file, line] = (answer.asked?.function === frame?.name && frame?.source) || [];
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [box, row] = [scroller.current, scroller.current?.querySelector('[aria-current="location"]')];
    if (box && row)
      box.scrollTop += row.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
  }, [answer.asked?.function, file, line]);
  return (
    <>
      <h2 class="side-title">
        Source
        {answer.asked && <SymbolName name={answer.asked.function} room={32} />}
      </h2>
      <section class="panel listing" aria-label="Source" aria-busy={answer.isBusy}>
        {source?.omitsBase && <p role="note">These are the figures after: the build before may have other lines.</p>}
        <div ref={scroller} class="scrolling">
          {source?.excerpts.map((excerpt) => (
            <Listing
              key={excerpt.file}
              excerpt={excerpt}
              source={source}
              current={excerpt.file === file ? line : undefined}
            />
          ))}
          {source && source.moreFiles > 0 && (
            <p role="note">This name is also in {counted(source.moreFiles, "lighter file")}.</p>
          )}
        </div>
        {frame ? (
          <Status answer={answer} isEmpty={source?.excerpts.length === 0}>
            <Empty title="No lines" />
          </Status>
        ) : (
          <Empty title="No function" />
        )}
      </section>
    </>
  );
}
