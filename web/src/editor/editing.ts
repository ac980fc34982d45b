// How code is edited, in the script and at the prompt.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentService } from "@codemirror/language";
import { linter, lintGutter, lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
} from "@codemirror/view";
import { withCode } from "../dom";
import type { Assistant } from "./assistant";
import { colours } from "./colours";
import { completion } from "./completion";
import { manualOnHover, usageStrip } from "./help";

const KEYS = "Ctrl+Enter runs the script · Shift+Enter runs a statement · F1 explains a function";
const isApple = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** `label` names the field for a screen reader. */
export function codeEditing(assistant: Assistant, label: string): Extension {
  return [
    colours(assistant),
    completion(assistant),
    manualOnHover(assistant),
    history(),
    closeBrackets(),
    bracketMatching(),
    highlightSpecialChars(),
    indentation,
    // The panes clip what overflows them.
    tooltips({ parent: document.body }),
    keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorState.languageData.of(() => [
      { commentTokens: { line: "#" }, closeBrackets: { brackets: ["(", "[", "{", '"'] } },
    ]),
  ];
}

export function scriptEditing(assistant: Assistant): Extension {
  return [
    codeEditing(assistant, "Script"),
    mistakes(assistant),
    lintGutter(),
    lineNumbers(),
    highlightActiveLineGutter(),
    usageStrip(assistant, isApple ? KEYS.replace("Ctrl", "⌘") : KEYS),
    keymap.of([...searchKeymap, ...lintKeymap]),
  ];
}

function mistakes({ ask, name }: Assistant): Extension {
  return linter(async ({ state }) => {
    const found = (await ask("check", { name: name(), text: state.doc.toString() })) ?? [];
    return found.map((mistake) => ({
      ...mistake,
      severity: "error",
      renderMessage: () => withCode(mistake.message),
    }));
  });
}

/** A new line keeps the indentation of the one above, with a step more after an open bracket. */
const indentation = indentService.of((context, position) => {
  const above = context.lineAt(position, -1);
  const step = /[([{]\s*$/.test(above.text) ? context.unit : 0;
  return context.lineIndent(position, -1) + step;
});
