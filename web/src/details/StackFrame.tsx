import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Frame } from "../api/types";
import { fileName } from "../format";
import { SymbolName } from "../tree/columns";

interface Props {
  frame: Frame & { level?: string | null; isMatch?: boolean };
  isCurrent?: boolean;
  onClick?(): void;
  /** Its figure. */
  children?: ComponentChildren;
}

export function StackFrame({ frame, isCurrent, onClick, children }: Props): JSX.Element {
  const { source, library, level, isSystem } = frame;
  const item = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    if (isCurrent) item.current?.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  const Row = onClick ? "button" : "div";
  return (
    <li ref={item} class={level ? "level-frame" : isSystem ? "system" : undefined} aria-current={isCurrent}>
      <Row class="frame" onClick={onClick}>
        <span class="branch">
          <SymbolName {...frame} room={40} />
          {level && <span class="level">{level}</span>}
        </span>
        <span class="weight">{children}</span>
        {!level && (
          <small class="clipped" title={source?.join(":")}>
            {[source && `${fileName(source[0])}:${source[1]}`, library].filter(Boolean).join(" · ")}
          </small>
        )}
      </Row>
    </li>
  );
}
