// Keeps an answer from the worker up to date with the editor, one question at a time.

import type { EditorState, Extension, StateEffect } from "@codemirror/state";
import { ViewPlugin } from "@codemirror/view";

/** An answer is dropped, and asked for again, if the state `differs` by the time it comes. */
export function following(
  differs: (before: EditorState, after: EditorState) => boolean,
  answer: (state: EditorState) => Promise<StateEffect<unknown>>,
): Extension {
  return ViewPlugin.define((view) => {
    let isAsking = false;
    let isDestroyed = false;

    async function catchUp(): Promise<void> {
      if (isAsking) return;
      isAsking = true;
      const asked = view.state;
      const effects = await answer(asked);
      isAsking = false;
      if (isDestroyed) return;
      if (differs(asked, view.state)) await catchUp();
      else view.dispatch({ effects });
    }

    void catchUp();
    return {
      update({ startState, state }) {
        if (differs(startState, state)) void catchUp();
      },
      destroy() {
        isDestroyed = true;
      },
    };
  });
}
