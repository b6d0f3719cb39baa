import type { ComponentChildren, JSX } from "preact";
import { csvAddress } from "../api/client";
import type { TreeQuestion } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { go, view } from "../state/view";
import { CsvLink, Segmented } from "../widgets/controls";
import { useKeys } from "../widgets/useKeys";
import { CountFilter, CutButtons, CutList, InputFilter, Options } from "./Filters";
import { FlameGraph } from "./FlameGraph";
import { TreeTable } from "./TreeTable";

export interface TreeViewProps {
  tree: TreeQuestion;
  /** The controls that choose what is measured. */
  children?: ComponentChildren;
}

const SHAPES = [
  { value: false, label: "Tree" },
  { value: true, label: "Flame" },
];

/** The call tree as a table or as a flame graph, under its toolbar. */
export function CallTree({ tree, children }: TreeViewProps): JSX.Element {
  const [node, isFlame] = [view.node.value, view.flame.value];
  const stack = useAnswer("heaviest-stack", node === undefined ? null : { tree, node });
  useKeys({ f: () => go({ flame: !view.flame.value }) });
  return (
    <>
      <div class="toolbar">
        <Segmented label="Shape" options={SHAPES} value={isFlame} onChange={(flame) => go({ flame })} />
        {children}
        <Options tree={tree} />
        <CountFilter tree={tree} />
        <CutButtons selected={stack.value?.frames.find(({ id }) => id === node)} />
        <InputFilter />
        <CsvLink address={csvAddress("tree", { tree })} />
      </div>
      <CutList />
      {isFlame ? <FlameGraph tree={tree} /> : <TreeTable tree={tree} />}
    </>
  );
}
