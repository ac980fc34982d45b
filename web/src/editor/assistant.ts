// Where the editor's questions go.

import type { Answer, Kind, Question } from "../engine/protocol";

/** Gives nothing if mls could not answer, since typing must go on regardless. */
export type Ask = <K extends Kind>(
  kind: K,
  question: Question<K>,
) => Promise<Answer<K> | undefined>;

export interface Assistant {
  ask: Ask;
  /** Of the script that is being edited, from which its imports start. */
  name(): string;
}
