/** Brings the result of an action into view once it is drawn. Nothing moves if it is there already. */
export function reveal(selector: string): void {
  requestAnimationFrame(() => document.querySelector(selector)?.scrollIntoView({ block: 'nearest' }));
}
