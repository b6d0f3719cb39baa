// What a panel shows while it has nothing else to show.

import type { ComponentChildren, JSX } from "preact";
import type { Answer } from "../api/useAnswer";
import { sentence } from "../format";
import { Icon } from "./Icon";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="status">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Problem({ message }: { message: string }): JSX.Element {
  return (
    <div class="status problem" role="alert">
      <Icon name="alert" />
      <p>{sentence(message)}</p>
    </div>
  );
}

export function Loading(): JSX.Element {
  return (
    <output class="status loading">
      <i class="spinner" />
      Loading…
    </output>
  );
}

interface Props {
  answer: Answer<unknown>;
  isEmpty?: boolean;
  /** What is shown for an answer that is empty. */
  children?: ComponentChildren;
}

export function Status({ answer, isEmpty, children }: Props): ComponentChildren {
  if (answer.error !== undefined) return <Problem message={answer.error} />;
  if (answer.value === undefined) return answer.isBusy && <Loading />;
  return isEmpty && children;
}
