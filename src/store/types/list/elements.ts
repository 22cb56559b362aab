// The elements in one body of a list. Each is a packed string, and then its length again, to walk backwards by.
import type { Bytes } from '../../../support/bytes.js';
import type { Body } from '../../memory/body.js';
import { headerBytes, LONG, packedLengthAt, writePacked } from '../../memory/packing.js';

export const elementBytes = (length: number): number => length + 2 * headerBytes(length);

const nextElement = (bytes: Buffer, at: number): number => at + elementBytes(packedLengthAt(bytes, at));

function previousElement(bytes: Buffer, at: number): number {
  const last = bytes[at - 1];
  return at - elementBytes(last < LONG ? last : bytes.readInt32LE(at - 5));
}

/** Moves the cursor to an element, or to the end, by the shortest way. Gives where that is in the bytes. */
export function seekElement(body: Body, index: number): number {
  const { bytes, start, count } = body;
  const distance = Math.abs(index - body.cursorIndex);
  if (index < distance) body.rewind();
  else if (count - index < distance) {
    body.cursorIndex = count;
    body.cursorOffset = body.length;
  }
  let at = start + body.cursorOffset;
  for (let passed = body.cursorIndex; passed < index; passed++) at = nextElement(bytes, at);
  for (let passed = body.cursorIndex; passed > index; passed--) at = previousElement(bytes, at);
  body.cursorIndex = index;
  body.cursorOffset = at - start;
  return at;
}

export function insertElement(body: Body, index: number, element: Bytes): void {
  const { length } = element;
  const at = body.splice(seekElement(body, index) - body.start, 0, elementBytes(length), 1);
  const { bytes } = body;
  const end = writePacked(bytes, at, element);
  bytes[length < LONG ? end : bytes.writeInt32LE(length, end)] = Math.min(length, LONG);
}

export function removeElements(body: Body, index: number, count: number): void {
  const to = seekElement(body, index + count);
  const from = seekElement(body, index);
  body.splice(from - body.start, to - from, 0, -count);
}
