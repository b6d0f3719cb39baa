import { signal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, messageOf } from "./client";
import type { Answers, Questions } from "./types";

/** Goes up when a recording has grown or the user asks for it, so that every question is asked again. */
export const revision = signal(0);

export interface Answer<Value, Question = unknown> {
  /** While a new question is under way, this is still the answer to the last. */
  value?: Value;
  /** What `value` answers. */
  asked?: Question;
  error?: string;
  isBusy: boolean;
}

/**
 * Keeps the answer to a question up to date; `null` asks nothing. One request is under way at a time, so the steps
 * of a drag never queue up at the server.
 */
export function useAnswer<Name extends keyof Questions>(
  name: Name,
  question: Questions[Name] | null,
): Answer<Answers[Name], Questions[Name]> {
  type Settled = { key?: string; value?: Answers[Name]; asked?: Questions[Name]; error?: string };
  const key = JSON.stringify([question, revision.value]);
  const [settled, setSettled] = useState<Settled>({});
  const latest = useRef({ key, question, isAsking: false }).current;
  Object.assign(latest, { key, question });

  useLayoutEffect(() => {
    async function askUntilCurrent(): Promise<void> {
      latest.isAsking = true;
      for (let answered = ""; latest.question !== null && answered !== latest.key; ) {
        const asked = latest.question;
        answered = latest.key;
        try {
          setSettled({ key: answered, asked, value: await ask(name, asked) });
        } catch (error) {
          setSettled({ key: answered, error: messageOf(error) });
        }
      }
      latest.isAsking = false;
    }
    if (!latest.isAsking) void askUntilCurrent();
  }, [key]);

  return question === null ? { isBusy: false } : { ...settled, isBusy: settled.key !== key };
}
