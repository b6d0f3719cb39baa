import type { JSX } from "preact";
import type { Frame, TreeQuestion } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { StackFrame } from "../details/StackFrame";
import { figure } from "../format";
import { go, view } from "../state/view";
import { Split } from "../widgets/Split";
import { Empty, Status } from "../widgets/Status";
import { Change } from "./columns";
import { SourceLines } from "./SourceLines";

interface Props {
  tree: TreeQuestion;
  /** The node that the stack passes through. With it, a click on a frame selects that one. */
  node?: number;
  /** A function to mark. */
  symbol?: string;
  /** The line of it to mark, if that need not be the heaviest stack's. */
  source?: Frame["source"];
  /** What that line called. The stack passes through it, while the source has the figures of all lines. */
  via?: string | null;
}

export function HeaviestStack({ tree, node, symbol, source: place, via }: Props): JSX.Element {
  const answer = useAnswer("heaviest-stack", {
    tree: via ? { ...tree, path: [...(tree.path ?? []), via] } : tree,
    node: node ?? 0,
  });
  const { frames = [], unit = "count", isComparison } = answer.value ?? {};
  const functions = frames.filter(({ level }) => !level);
  const listed =
    functions.find(({ id, name }) => id === node || name === symbol) ??
    (tree.invert ? functions : functions.toReversed()).find(({ isSystem, source }) => source && !isSystem);
  // The steps from a root to a block are fields and types, which have no lines of code.
  const isOfHolders = tree.metric === "retained" && tree.whose !== "allocator";
  const title = isOfHolders ? "Heaviest Path" : "Heaviest Stack Trace";
  const stack = (
    <>
      <h2 class="side-title">{title}</h2>
      <div class="panel" aria-busy={answer.isBusy}>
        <ol class="stack scrolling" aria-label={title}>
          {frames.map(({ total: { value }, ...frame }) => (
            <StackFrame
              key={frame.id}
              frame={frame}
              isCurrent={frame.id === node || frame.name === symbol}
              onClick={node === undefined ? undefined : () => go({ node: frame.id })}
            >
              {isComparison ? <Change value={value} text={figure(value, unit)} /> : figure(value, unit)}
            </StackFrame>
          ))}
        </ol>
        <Status answer={answer} isEmpty={frames.length === 0}>
          <Empty title="No stack" />
        </Status>
      </div>
    </>
  );
  if (isOfHolders) return stack;
  const source = (
    <SourceLines
      tree={via ? tree : (answer.asked?.tree ?? tree)}
      frame={listed && place && listed.name === symbol ? { ...listed, source: place } : listed}
    />
  );
  return <Split label="Resize the source" direction="column" share={0.5} first={stack} second={source} />;
}

export function SelectedStack({ tree }: { tree: TreeQuestion }): JSX.Element {
  return <HeaviestStack tree={tree} node={view.node.value ?? 0} />;
}
