// Help while typing: a function's manual under the pointer, and its usage under the script.

import { type Extension, StateEffect } from "@codemirror/state";
import { hoverTooltip, showPanel } from "@codemirror/view";
import { element, rendered, withCode } from "../dom";
import type { Signature } from "../engine/protocol";
import type { Assistant } from "./assistant";
import { following } from "./following";

export function manualOnHover({ ask, name }: Assistant): Extension {
  return hoverTooltip(async ({ state }, offset) => {
    const found = await ask("hover", { name: name(), text: state.doc.toString(), offset });
    if (!found) return null;
    const create = () => ({ dom: rendered("mls manual", found.html) });
    return { pos: found.from, end: found.to, create };
  });
}

const signed = StateEffect.define<Signature | null>();

/** A strip of its own covers no code, as a tooltip would. */
export function usageStrip({ ask, name }: Assistant, whenIdle: string): Extension {
  const follower = following(
    (before, after) => before.doc !== after.doc || !before.selection.eq(after.selection),
    async ({ doc, selection }) => {
      const place = { name: name(), text: doc.toString(), offset: selection.main.head };
      return signed.of((await ask("signature", place)) ?? null);
    },
  );
  const strip = showPanel.of(() => {
    const dom = element("div", { className: "usage" }, whenIdle);
    return {
      dom,
      update({ transactions }) {
        for (const effect of transactions.flatMap(({ effects }) => effects)) {
          if (!effect.is(signed)) continue;
          if (effect.value) drawUsage(dom, effect.value);
          else dom.replaceChildren(whenIdle);
        }
      },
    };
  });
  return [follower, strip];
}

function drawUsage(strip: HTMLElement, { before, active, after, meaning }: Signature): void {
  const parameter = element("b", {}, active);
  const call = element("samp", {}, before, parameter, after);
  strip.replaceChildren(call, withCode(meaning));
  call.scrollLeft = parameter.offsetLeft - call.clientWidth / 2;
}
