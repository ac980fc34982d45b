// Colours from mls's own lexer, in the classes that a report uses.

import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Assistant } from "./assistant";
import { following } from "./following";

const recolour = StateEffect.define<DecorationSet>();

/** The old colours move with the text until the new ones come. */
const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) =>
    effects.find((effect) => effect.is(recolour))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export function colours({ ask }: Assistant): Extension {
  const follower = following(
    (before, after) => before.doc !== after.doc,
    async ({ doc }) => {
      const stretches = (await ask("highlight", { text: doc.toString() })) ?? [];
      const ranges = stretches.map(([from, to, role]) =>
        Decoration.mark({ class: role }).range(from, to),
      );
      return recolour.of(Decoration.set(ranges));
    },
  );
  return [marks, follower, EditorView.contentAttributes.of({ class: "code" })];
}
