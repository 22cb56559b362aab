import { expect, test } from 'vitest';
import { Backlog } from '../../../src/node/replication/backlog.js';
import { Random } from '../../helpers/generators/index.js';

test('the backlog gives back the end of the stream, whatever the sizes', () => {
  const random = new Random(5);
  const backlog = new Backlog();
  let stream = Buffer.alloc(0);
  let expectedLength = 0;
  for (let round = 0; round < 300; round++) {
    const capacity = random.pick([1, 1000, 65_536, 200_000, 200_000, 200_000]);
    const chunk = Buffer.alloc(random.pick([1, 37, 65_535, 65_536, 70_001, 250_000]), `round ${round}`);
    const earlier = backlog.tail(backlog.length);
    const earlierBytes = Buffer.concat(earlier);
    backlog.append(chunk, capacity);
    stream = Buffer.concat([stream.subarray(-200_000), chunk]);
    expectedLength = Math.min(expectedLength + chunk.length, capacity);
    expect(backlog.length).toBe(expectedLength);
    for (const byteCount of [0, random.int(0, expectedLength), expectedLength]) {
      expect(Buffer.concat(backlog.tail(byteCount)).equals(stream.subarray(stream.length - byteCount))).toBe(true);
    }
    expect(Buffer.concat(earlier).equals(earlierBytes)).toBe(true);
  }
});
