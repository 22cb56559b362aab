import { describe, expect, it } from 'vitest';
import { LARGEST_ID, StreamId, UINT64_MAX, ZERO_ID } from '../../src/store/types/stream/id.js';
import { IdIndex } from '../../src/store/types/stream/id-index.js';
import { StreamValue } from '../../src/store/types/stream/stream.js';
import { Random } from '../helpers/generators/random.js';
import { adopt } from './support.js';

const LIMITS = { 'stream-node-max-entries': 5, 'stream-node-max-bytes': 4096 };

/** The models know ids as plain numbers. */
const idOf = (number) => new StreamId(number >> 2, number & 3);
const numberOf = ({ id }) => id.ms * 4 + id.sequence;
const ascending = (numbers) => [...numbers].sort((left, right) => left - right);

describe('ids', () => {
  it.each([
    [new StreamId(1, Number.MAX_SAFE_INTEGER), '1-9007199254740992'],
    [new StreamId(Number.MAX_SAFE_INTEGER, UINT64_MAX), '9007199254740992-0'],
    [new StreamId(UINT64_MAX, UINT64_MAX - 1n), '18446744073709551615-18446744073709551615'],
  ])('step exactly from %s to %s and back', (id, next) => {
    expect(`${id.next()}`).toBe(next);
    expect(id.isBefore(id.next())).toBe(true);
    expect(id.next().previous()).toEqual(id);
  });

  it('end at both ends', () => {
    expect([ZERO_ID.previous(), LARGEST_ID.next()]).toEqual([undefined, undefined]);
  });
});

it('an index of ids agrees with a sorted array', () => {
  const random = new Random(1);
  const index = new IdIndex();
  const model = new Set();
  for (const addShare of [0.9, 0.9, 0.3, 0.01, 0.8, 0, 0]) {
    for (let step = 0; step < 3000; step++) {
      const number = random.int(0, 2000);
      const isAdding = random.chance(addShare);
      const old = isAdding ? index.put({ id: idOf(number) }) : index.delete(idOf(number));
      if ((old !== undefined) !== model.has(number)) expect.fail(`changing ${number}`);
      if (isAdding) model.add(number);
      else model.delete(number);
    }
    const numbers = ascending(model);
    expect([index.size, index.range().map(numberOf)]).toEqual([numbers.length, numbers]);
    const found = (item) => item && numberOf(item);
    for (let probe = 0; probe < 2010; probe += 7) {
      const id = idOf(probe);
      expect([index.atOrAfter(id), index.atOrBefore(id), index.get(id)].map(found)).toEqual([
        numbers.find((number) => number >= probe),
        numbers.findLast((number) => number <= probe),
        numbers.find((number) => number === probe),
      ]);
    }
  }
});

/** Changes the entries, and the sorted array of their ids. */
function changeEntries(random, stream, model) {
  const choice = random.fraction();
  if (choice < 0.6) {
    // Now and then the id goes back past deleted entries, as it may after XSETID.
    const last = random.chance(0.2) ? (model.at(-1) ?? 0) : numberOf({ id: stream.lastId });
    const number = last + random.int(1, 3);
    const fields = [random.pick(['a', 'b']), `${number}`];
    stream.append(idOf(number), fields, !stream.nodes.last?.hasRoomFor(fields, LIMITS));
    model.push(number);
  } else if (choice < 0.95) {
    const number = (model.at(-1) ?? 0) - random.int(0, random.pick([2, 40]));
    expect(number >= 0 && stream.delete(idOf(number))).toBe(model.includes(number));
    if (model.includes(number)) model.splice(model.indexOf(number), 1);
  } else if (stream.nodes.size > 0) {
    model.splice(0, stream.nodes.first.liveCount);
    stream.deleteNode(stream.nodes.first);
  }
}

function changeGroups(random, stream) {
  const id = idOf(random.int(0, 30));
  const [groupName, name] = [random.pick(['g', 'h']), random.pick(['ann', 'bob', 'cy'])];
  const group = stream.group(groupName) ?? stream.createGroup(groupName, id, -1);
  const consumer = group.consumer(name) ?? group.createConsumer(name, random.int(0, 99));
  const choice = random.fraction();
  if (choice < 0.5)
    group.putPending({
      id,
      consumer: choice < 0.1 ? undefined : consumer,
      deliveredAtMs: random.int(0, 99),
      deliveryCount: 1,
      turn: group.nextTurn(),
    });
  else if (choice < 0.7) group.deletePending(id);
  else if (choice < 0.8) group.setTimes(consumer, random.int(0, 99), random.int(0, 99));
  else if (choice < 0.9) group.setPosition(id, random.int(0, 99));
  else if (choice < 0.98) group.deleteConsumer(consumer);
  else stream.deleteGroup(group);
}

function change(random, stream, model) {
  for (let step = 0; step < 40; step++) {
    changeEntries(random, stream, model);
    changeGroups(random, stream);
  }
}

const pendingOf = ({ pending }) => pending.range().map((entry) => ({ ...entry, consumer: entry.consumer?.name }));

const stateOf = (stream) =>
  JSON.stringify([
    [
      stream.size,
      stream.account.usedBytes,
      stream.lastId,
      stream.entriesAdded,
      stream.maxDeletedId,
      stream.range(ZERO_ID, LARGEST_ID, Infinity),
    ],
    stream.nodes
      .range()
      .map(({ id, lastId, liveCount, packedBytes, chunk }) => [id, lastId, liveCount, packedBytes, chunk.count]),
    stream
      .groups()
      .map((group) => [
        [group.name, group.bytes, group.lastDeliveredId, group.entriesRead, pendingOf(group)],
        group
          .consumers()
          .map((consumer) => [consumer.name, consumer.seenAtMs, consumer.activeAtMs, pendingOf(consumer)]),
      ]),
  ]);

describe.each([1, 2, 3])('a stream under changes from seed %i', (seed) => {
  it('agrees with a sorted array, and accounts for its memory', () => {
    const random = new Random(seed);
    const stream = new StreamValue();
    const home = adopt(stream);
    const emptyBytes = home.bytes;
    const model = [];
    for (let round = 0; round < 30; round++) {
      change(random, stream, model);
      const [start, end] = ascending(random.some(2, 2, () => random.int(0, (model.at(-1) ?? 0) + 5)));
      const count = random.pick([1, 7, Infinity]);
      const within = model.filter((number) => number >= start && number <= end);
      expect(stream.range(idOf(start), idOf(end), count).map(numberOf)).toEqual(within.slice(0, count));
      expect(stream.reverseRange(idOf(start), idOf(end), count).map(numberOf)).toEqual(
        within.reverse().slice(0, count),
      );
      expect(model.map((number) => Number(stream.fieldsOf(idOf(number))[1]))).toEqual(model);
      expect([stream.size, home.bytes - stream.account.dataBytes]).toEqual([model.length, emptyBytes]);
      // A clone is built afresh, so its size is free of any drift.
      expect(stateOf(stream.clone())).toBe(stateOf(stream));
      for (const group of stream.groups()) {
        const held = [...group.released(), ...group.consumers().flatMap((consumer) => consumer.pending.range())];
        expect(ascending(held.map(numberOf))).toEqual(group.pending.range().map(numberOf));
      }
    }
  });

  it('is exactly as before after a rollback, and never changes its clone', () => {
    const random = new Random(seed);
    const stream = new StreamValue();
    const home = adopt(stream);
    const model = [];
    for (let round = 0; round < 30; round++) {
      const before = stateOf(stream);
      const bytesBefore = home.bytes;
      const copies = [stream.clone(), stream.freeze({ isHeld: true })];
      home.rehearse(() => change(random, stream, [...model]));
      expect([stateOf(stream), home.bytes]).toEqual([before, bytesBefore]);
      change(random, stream, model);
      expect(copies.map(stateOf)).toEqual([before, before]);
    }
  });
});

it('keeps ids and values of every width in one node', () => {
  const ids = [
    [0, 1],
    [0, 128],
    [127, 2 ** 28 - 1],
    [2 ** 14, 2 ** 28],
    [2 ** 28, 0],
    [2 ** 53 - 1, UINT64_MAX],
    [UINT64_MAX, 5],
  ];
  const entries = ids.map(([ms, sequence], at) => ({
    id: new StreamId(ms, sequence),
    fields: ['f', 'x'.repeat(251 + at)],
  }));
  const stream = new StreamValue();
  for (const { id, fields } of entries) stream.append(id, fields, false);
  expect(stream.range(ZERO_ID, LARGEST_ID, Infinity)).toEqual(entries);
  expect(stream.reverseRange(ZERO_ID, LARGEST_ID, Infinity)).toEqual(entries.toReversed());
});
