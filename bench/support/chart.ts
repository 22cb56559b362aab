import type { Row } from './compare.js';

const ROW_HEIGHT = 20;
const TOP = 44;
const WIDTH = 760;
/** Where a ratio of 1 stands, and the width of each doubling. */
const PARITY_X = 380;
const DOUBLING_WIDTH = 68;
const TICKS = [0.5, 1, 2, 4, 8, 16, 32];

const xOf = (ratio: number): number => Math.round(PARITY_X + Math.log2(Math.max(ratio, 0.45)) * DOUBLING_WIDTH);
const escaped = (text: string): string => text.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);

function bar({ name, ratio }: Row, index: number): string {
  const y = TOP + index * ROW_HEIGHT;
  const [left, right] = [Math.min(xOf(ratio), PARITY_X), Math.max(xOf(ratio), PARITY_X)];
  return `<text x="290" y="${y + 12}" text-anchor="end">${escaped(name)}</text>
<rect x="${left}" y="${y + 1}" width="${right - left}" height="14" fill="${ratio >= 1 ? '#1f7a5c' : '#b4472f'}"/>
<text x="${right + 6}" y="${y + 12}">${ratio.toFixed(2)}x</text>`;
}

/** An SVG with one bar for each row's ratio, on a logarithmic scale. */
export function chartOf(rows: Row[]): string {
  const height = TOP + rows.length * ROW_HEIGHT + 10;
  const ticks = TICKS.map(
    (tick) => `<path d="M${xOf(tick)} ${TOP - 4}V${height - 8}" stroke="${tick === 1 ? '#555' : '#e4e4e4'}"/>
<text x="${xOf(tick)}" y="${TOP - 9}" text-anchor="middle" fill="#666">${tick}x</text>`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="${PARITY_X}" y="16" text-anchor="middle" font-weight="bold">Throughput of Atomis as a multiple of the fastest peer's</text>
${[...ticks, ...rows.map(bar)].join('\n')}
</svg>
`;
}
