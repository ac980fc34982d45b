// The tabs over the results, the lessons, the reference and the files.

import { part } from "../dom";

const NAMES = ["results", "lessons", "reference", "files"] as const;
type TabName = (typeof NAMES)[number];

const tabs = NAMES.map((name) => ({ name, tab: part(`${name}-tab`), panel: part(name) }));
const fillers = new Map<TabName, () => void>();

tabs.forEach(({ name, tab }, index) => {
  tab.onclick = () => showTab(name);
  tab.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: +1 }[key];
    const next = step && tabs.at((index + step) % tabs.length);
    if (!next) return;
    showTab(next.name);
    next.tab.focus();
  };
});

export function showTab(wanted: TabName): void {
  for (const { name, tab, panel } of tabs) {
    const isShown = name === wanted;
    tab.ariaSelected = String(isShown);
    tab.tabIndex = isShown ? 0 : -1;
    panel.hidden = !isShown;
  }
  fillers.get(wanted)?.();
}

/** So that a panel loads nothing until it is wanted. */
export function whenShown(name: TabName, fill: () => void): void {
  fillers.set(name, fill);
}
