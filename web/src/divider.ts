// The line between the script and the panels, which the pointer or the arrow keys move.

import { part } from "./dom";

/** In percent of the page's width. */
const [NARROWEST, WIDEST, STEP] = [25, 70, 5];

export function enableDivider(): void {
  const divider = part("divider");
  const moveTo = (wanted: number) => {
    const percent = Math.min(Math.max(wanted, NARROWEST), WIDEST);
    divider.ariaValueNow = percent.toFixed();
    part("panes").style.setProperty("--script-width", `${percent}%`);
  };
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = ({ pointerId, clientX }) => {
    if (divider.hasPointerCapture(pointerId)) moveTo((100 * clientX) / innerWidth);
  };
  divider.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -STEP, ArrowRight: +STEP }[key];
    if (step) moveTo(Number(divider.ariaValueNow) + step);
  };
}
