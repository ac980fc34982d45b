// Completion of names, options, columns and files.

import {
  acceptCompletion,
  autocompletion,
  type CompletionSource,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { type Extension, Prec } from "@codemirror/state";
import { type Command, keymap } from "@codemirror/view";
import { withCode } from "../dom";
import type { Offer } from "../engine/protocol";
import type { Assistant } from "./assistant";

const INVITES_COMPLETION = /[\p{L}\p{N}_$.]$/u;

export function completion({ ask, name }: Assistant): Extension {
  const source: CompletionSource = async ({ state, pos, explicit }) => {
    const text = state.doc.toString();
    if (!explicit && !INVITES_COMPLETION.test(text.slice(Math.max(pos - 2, 0), pos))) return null;
    const found = await ask("complete", { name: name(), text, offset: pos });
    if (!found) return null;
    const offers = found.offers.filter(({ label }) => label !== text.slice(found.from, pos));
    const rank = ({ type }: Offer) => Number(type !== "option");
    const options = offers
      .sort((a, b) => rank(a) - rank(b))
      .map(({ info, ...offer }) => ({ ...offer, info: () => (info ? withCode(info) : null) }));
    return { from: found.from, options, filter: false };
  };
  return [
    // With nothing selected, Enter still ends the line.
    autocompletion({ override: [source], selectOnOpen: false, interactionDelay: 0, icons: false }),
    Prec.high(keymap.of([{ key: "Tab", run: acceptFirst }])),
  ];
}

/** Without a list, Tab leaves the editor, as someone with only a keyboard needs. */
const acceptFirst: Command = (view) => {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
};
