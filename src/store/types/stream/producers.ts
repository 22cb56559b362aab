import type { Bytes } from '../../../support/bytes.js';
import { Dict } from '../../dict.js';
import type { Account } from '../../memory/account.js';
import { inNameOrder } from './group.js';
import { StreamId, type WideInteger } from './id.js';
import { IdIndex } from './id-index.js';

const PRODUCER_BYTES = 320;
const RECEIPT_BYTES = 240;

/** For how long, and for how many messages of each producer, a stream knows a repeat. */
export interface Window {
  readonly seconds: number;
  readonly size: number;
}

export const DEFAULT_WINDOW: Window = { seconds: 100, size: 100 };
export const LARGEST_WINDOW: Window = { seconds: 86_400, size: 10_000 };

export const isSameWindow = (left: Window, right: Window): boolean =>
  left.seconds === right.seconds && left.size === right.size;

/** That a producer's message has become an entry. */
export interface Receipt {
  readonly producerName: Bytes;
  readonly messageId: Bytes;
  readonly entryId: StreamId;
  /** Its place in the indexes: the entry's time, and then the order of arrival. */
  readonly id: StreamId;
}

export class Producer {
  readonly byMessage = new Dict<Receipt>();
  readonly byAge = new IdIndex<Receipt>();

  constructor(readonly name: Bytes) {}
}

/** What makes XADD idempotent. Like its stream, it changes only through methods that record their inverse. */
export class Producers {
  /** Change these three with `configure` and `setCounts`. */
  window: Window = DEFAULT_WINDOW;
  addedCount: WideInteger = 0;
  duplicateCount: WideInteger = 0;
  private readonly byName = new Dict<Producer>();
  private readonly byAge = new IdIndex<Receipt>();
  private arrivalCount = 0;

  constructor(private readonly account: Account) {}

  get size(): number {
    return this.byName.size;
  }

  get receiptCount(): number {
    return this.byAge.size;
  }

  all(): Producer[] {
    return inNameOrder(this.byName);
  }

  entryIdOf(producerName: Bytes, messageId: Bytes): StreamId | undefined {
    return this.byName.get(producerName)?.byMessage.get(messageId)?.entryId;
  }

  /** Forgets every message. */
  configure(window: Window): void {
    for (const receipt of this.byAge.range()) this.remove(receipt);
    this.setWindow(window);
  }

  setCounts(addedCount: WideInteger, duplicateCount: WideInteger): void {
    this.account.undo?.record(this, this.setCounts, this.addedCount, this.duplicateCount);
    this.addedCount = addedCount;
    this.duplicateCount = duplicateCount;
  }

  /** Replaces what is known of the same message, and makes room in the producer's window. */
  remember(producerName: Bytes, messageId: Bytes, entryId: StreamId): void {
    const old = this.byName.get(producerName)?.byMessage.get(messageId);
    if (old !== undefined) this.remove(old);
    const id = new StreamId(entryId.ms, this.arrivalCount++);
    const { byAge } = this.insert({ producerName, messageId, entryId, id });
    if (byAge.size > this.window.size) this.remove(byAge.first!);
  }

  forgetExpired(nowMs: number): void {
    const cutoffMs = nowMs - this.window.seconds * 1000;
    for (let { first } = this.byAge; first !== undefined && first.id.ms <= cutoffMs; { first } = this.byAge) {
      this.remove(first);
    }
  }

  copyInto(copy: Producers): void {
    copy.setWindow(this.window);
    copy.setCounts(this.addedCount, this.duplicateCount);
    for (const receipt of this.byAge) copy.insert(receipt);
    copy.arrivalCount = this.arrivalCount;
  }

  private setWindow(window: Window): void {
    this.account.undo?.record(this, this.setWindow, this.window);
    this.window = window;
  }

  private insert(receipt: Receipt): Producer {
    const { producerName, messageId } = receipt;
    let producer = this.byName.get(producerName);
    if (producer === undefined) {
      producer = new Producer(producerName);
      this.byName.append(producerName, producer);
      this.account.addIndex(PRODUCER_BYTES + producerName.length);
    }
    producer.byMessage.append(messageId, receipt);
    producer.byAge.put(receipt);
    this.byAge.put(receipt);
    this.account.addIndex(RECEIPT_BYTES + messageId.length);
    this.account.undo?.record(this, this.remove, receipt);
    return producer;
  }

  private remove(receipt: Receipt): void {
    const { producerName, messageId, id } = receipt;
    const { byMessage, byAge } = this.byName.get(producerName)!;
    byMessage.removeAt(byMessage.find(messageId));
    byAge.delete(id);
    this.byAge.delete(id);
    this.account.addIndex(-RECEIPT_BYTES - messageId.length);
    if (byAge.size === 0) {
      this.byName.removeAt(this.byName.find(producerName));
      this.account.addIndex(-PRODUCER_BYTES - producerName.length);
    }
    this.account.undo?.record(this, this.insert, receipt);
  }
}
