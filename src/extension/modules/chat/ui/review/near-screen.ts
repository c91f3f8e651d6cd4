/** Whole blocks are painted, so that scrolling within one paints nothing. */
const blockLines = 150;

/** The lines to paint while `top` to `bottom` are on screen: their blocks and one on each side, up to but not `to`. */
export function nearScreen(top: number, bottom: number): { from: number; to: number } {
  return {
    from: Math.max(0, Math.floor(top / blockLines) - 1) * blockLines,
    to: (Math.floor(bottom / blockLines) + 2) * blockLines,
  };
}
