// Requests. Their addresses are relative, so each carries the token in the page's own path.

import type { Answers, Questions } from "./types";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function send(address: string, method: string, body: BodyInit): Promise<Response> {
  const response = await fetch(address, { method, body }).catch(() => {
    throw new Refusal("heft does not answer. Is `heft ui` still running?");
  });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

export async function ask<Name extends keyof Questions>(name: Name, question: Questions[Name]): Promise<Answers[Name]> {
  return (await send(`api/${name}`, "POST", JSON.stringify(question))).json();
}

export async function upload(set: string, file: File): Promise<void> {
  await send(`upload?${new URLSearchParams({ set, name: file.name, modified: `${file.lastModified}` })}`, "PUT", file);
}

export function csvAddress<Name extends keyof Questions>(name: Name, question: Questions[Name]): string {
  return `csv/${name}?${new URLSearchParams({ question: JSON.stringify(question) })}`;
}
