// Replies in a form that can be compared: exact, unless Redis leaves their order or value open.

const isAggregate = (frame) => Array.isArray(frame.value);

const exact = (frame) =>
  isAggregate(frame) ? `${frame.type}[${frame.value.map(exact)}]` : frame.type + JSON.stringify(frame.value);

const outline = (frame) => {
  if (isAggregate(frame)) return `${frame.type}[${frame.value.map(outline)}]`;
  return frame.value === null ? exact(frame) : frame.type;
};

function unordered(frame, width) {
  const children = frame.value.map(exact);
  const groups = children.flatMap((_, at) => (at % width === 0 ? [children.slice(at, at + width).join('=')] : []));
  return `${frame.type}{${groups.sort()}}`;
}

/** A time or a span, in seconds or milliseconds, that may depend on the moment of a call. */
const inDays = (amount) => (amount < 0 ? amount : Math.round(amount / (amount > 2e9 ? 86_400_000 : 86_400)));

/** What follows these names depends on the moment, or on how the server lays a stream out. */
const UNSTEADY = /^(idle|inactive|seen-time|active-time|radix-tree-nodes|[pi]ids-tracked)$/;

/** A stream's reply without its times. In a row that starts with an id and ends in a count, a time comes before it. */
function timeless(frame) {
  if (!isAggregate(frame)) return exact(frame);
  const { value: children } = frame;
  const isRow = /^\d+-\d+$/.test(children[0]?.value) && children.at(-1).type === ':';
  const isTime = (at) => (isRow && at === children.length - 2) || UNSTEADY.test(children[at - 1]?.value);
  const shown = children.map((child, at) =>
    child.type === ':' && child.value >= 0 && isTime(at) ? ':' : timeless(child),
  );
  return `${frame.type}[${shown}]`;
}

const VIEWS = {
  timeless,
  sorted: (frame) => unordered(frame, 1),
  pairs: (frame) => unordered(frame, frame.value.some(isAggregate) ? 1 : 2),
  scan: ({ value: [cursor, found] }) => `${exact(cursor)} ${unordered(found, 1)}`,
  days: (frame) => `${frame.value.map(({ value }) => inDays(Number(value)))}`,
  // Redis's SORT changes a sorted set's encoding, and with it the digits that a later scan shows.
  scores: (frame) =>
    VIEWS.scan(
      JSON.parse(JSON.stringify(frame).replace(/"(-?\d[\d.]+(e[+-]\d+)?)"/g, (_, score) => `"${Number(score)}"`)),
    ),
  shape: outline,
  rough: (frame) => frame.type + Number(frame.value).toPrecision(2),
  // Where the processor decides the last digits.
  rounded: (frame) => exact(frame).replace(/\d+\.\d{10,}(e-\d+)?/g, (digits) => Number(digits).toFixed(8)),
  succeeded: () => 'succeeded',
};

/** `view` names a comparison, or holds one for each element of the reply. Errors and nulls are exact. */
export function show(frame, view) {
  if (view === 'ignored') return view;
  if (view === undefined || frame.type === '-' || frame.value === null) return exact(frame);
  if (!Array.isArray(view)) return VIEWS[view](frame);
  return frame.value.map((child, at) => show(child, view[at])).join(' | ');
}
