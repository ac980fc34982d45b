// What the page and a worker say to each other. The other end is `engine/src/lib.rs`.

import type { Entry } from "../files/entry";

export interface Range {
  from: number;
  to: number;
}

export interface Script {
  name: string;
  text: string;
}

export interface Place extends Script {
  offset: number;
}

export interface Signature {
  before: string;
  active: string;
  after: string;
  meaning: string;
}

export interface Offer {
  label: string;
  type: string;
  info: string;
}

/** By kind: what each request takes, and its answer. All HTML comes with users' text escaped. */
export interface Requests {
  run(script: Script): { page: string; hasFailed: boolean };
  /** Gives each error as HTML. */
  enter(input: { text: string }): string[];
  isIncomplete(input: { text: string }): boolean;
  highlight(input: { text: string }): [from: number, to: number, role: string][];
  check(script: Script): (Range & { message: string })[];
  statement(place: Place): Range | null;
  complete(place: Place): { from: number; offers: Offer[] };
  hover(place: Place): (Range & { html: string }) | null;
  signature(place: Place): Signature | null;
  topics(nothing: object): [title: string, names: string[]][];
  /** Gives the page as HTML. */
  manual(topic: { name: string }): string | null;
}

export type Kind = keyof Requests;
export type Question<K extends Kind> = Parameters<Requests[K]>[0];
export type Answer<K extends Kind> = ReturnType<Requests[K]>;

/** A worker's first message. Each later one is a job. */
export interface Modules {
  module: WebAssembly.Module;
  rasterizerUrl: string;
}

export interface Job {
  request: { kind: Kind };
  files: Map<string, Entry>;
}

/** What a script tells while it runs. */
export type News =
  | { kind: "shown"; html: string }
  | { kind: "progress"; label: string; fraction: number; figure: string | null }
  | { kind: "progressEnded" };

/** Why a worker is gone. */
export type Ending =
  | { kind: "stopped" }
  | { kind: "outOfMemory" }
  | { kind: "outOfStack" }
  | { kind: "panic"; cause: string }
  | { kind: "unavailable"; cause: string };

export type FromWorker =
  | News
  | { kind: "answer"; answer: unknown }
  | { kind: "written"; name: string; content: Blob }
  | { kind: "ended"; ending: Ending };
