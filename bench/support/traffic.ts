import { encodeRequest } from '../../test/helpers/raw-client.js';
import type { Request } from './pipeline.js';

const DIGITS = 7;
const FEW_COUNT = 8;

// In a request, each of these becomes a random number of as many digits, the same throughout one operation.
/** Below the size of the keyspace. */
export const ID = '<<ID>>>';
export const OTHER_ID = '<OTHER>';
/** Below 8. */
export const FEW = '<<FEW>>';
const PLACEHOLDERS = [ID, OTHER_ID, FEW];

export const idOf = (index: number): string => String(index).padStart(DIGITS, '0');

/** One operation, as the requests of each of its round trips. */
export type Operation = Request[][];

/** What one connection sends: `pipeline` operations at a time, with new numbers each time. */
export class Traffic {
  readonly trips: { bytes: Buffer; replyCount: number }[];
  /** For each number: how high it goes, and the trip and offset of each place where it stands. */
  private readonly numbers: { range: number; places: [Buffer, number][] }[] = [];

  constructor(operation: Operation, pipeline: number, keyCount: number) {
    const texts = operation.map((requests) => requests.map(encodeRequest).join(''));
    this.trips = texts.map((text, trip) => ({
      bytes: Buffer.from(text.repeat(pipeline), 'latin1'),
      replyCount: operation[trip].length * pipeline,
    }));
    for (let copy = 0; copy < pipeline; copy++) {
      for (const placeholder of PLACEHOLDERS) {
        const places = texts.flatMap((text, trip) =>
          [...text.matchAll(new RegExp(placeholder, 'g'))].map(({ index }): [Buffer, number] => [
            this.trips[trip].bytes,
            copy * text.length + index,
          ]),
        );
        if (places.length > 0) this.numbers.push({ range: placeholder === FEW ? FEW_COUNT : keyCount, places });
      }
    }
  }

  draw(): void {
    for (const { range, places } of this.numbers) {
      const number = (Math.random() * range) | 0;
      for (const place of places) {
        const bytes = place[0];
        for (let at = place[1] + DIGITS - 1, rest = number; at >= place[1]; at--, rest = (rest / 10) | 0) {
          bytes[at] = 48 + (rest % 10);
        }
      }
    }
  }
}

const [LF, CR, MINUS, DOLLAR, STAR] = Buffer.from('\n\r-$*');

/** Counts RESP2 replies, split anywhere, without making anything of them. An error reply throws. */
export class ReplyCounter {
  /** Replies, and elements of replies, that have yet to end. */
  left = 0;
  private marker = 0;
  private number = 0;
  private skippedBytes = 0;

  feed(buffer: Buffer, length: number): void {
    let { left, marker, number } = this;
    let at = this.skippedBytes;
    while (at < length) {
      const byte = buffer[at++];
      if (marker === 0) {
        if (byte === MINUS) throw new Error(`An error reply: ${buffer.toString('latin1', at, at + 200)}`);
        marker = byte;
        number = 0;
      } else if (byte === LF) {
        if (marker === STAR && number > 0) left += number;
        if (marker === DOLLAR && number >= 0) at += number + 2;
        left--;
        marker = 0;
      } else if (byte !== CR) number = byte === MINUS || number < 0 ? -1 : (number * 10 + byte - 48) | 0;
    }
    this.skippedBytes = at - length;
    this.left = left;
    this.marker = marker;
    this.number = number;
  }

  get isDone(): boolean {
    return this.left === 0 && this.skippedBytes === 0;
  }
}
