import type { Bytes } from '../../support/bytes.js';
import { Account } from '../memory/account.js';
import type { Large } from '../memory/body.js';
import { packedBytes, readPacked, skipPacked, writePacked } from '../memory/packing.js';
import type { Pin } from '../memory/page.js';
import { RecordTable } from '../memory/record-table.js';
import type { Deadlines } from './hash/deadlines.js';

/** The members of a large set, or the fields of a large hash with their values. */
export class NameTable implements Large {
  readonly account = new Account();
  readonly records = new RecordTable(this.account);
  /** Only an `ExpiringHash` sets them, and keeps them in step. */
  deadlines: Deadlines | undefined = undefined;

  constructor(private readonly hasValues: boolean) {}

  valueAt(position: number): Bytes {
    const { records } = this;
    records.open(position);
    return readPacked(records.page.bytes, records.at);
  }

  /** The name must be new. Whatever stood at the position goes last. */
  insertAt(position: number, name: Bytes, value?: Bytes): void {
    const { records } = this;
    records.insertAt(position, name, value === undefined ? 0 : packedBytes(value.length));
    if (value !== undefined) writePacked(records.page.bytes, records.at, value);
    this.account.undo?.record(this, this.removeAt, position);
  }

  setValueAt(position: number, value: Bytes): void {
    const { records } = this;
    this.account.undo?.record(this, this.setValueAt, position, this.valueAt(position));
    records.open(position);
    const oldBytes = skipPacked(records.page.bytes, records.at) - records.at;
    records.splice(oldBytes, 0, oldBytes, packedBytes(value.length));
    writePacked(records.page.bytes, records.at, value);
  }

  removeAt(position: number): void {
    const { records, hasValues } = this;
    const { undo } = this.account;
    undo?.record(
      this,
      this.insertAt,
      position,
      records.keyAt(position),
      hasValues ? this.valueAt(position) : undefined,
    );
    records.removeAt(position);
  }

  freeze(pin: Pin): NameTable {
    const copy = new NameTable(this.hasValues);
    this.records.freezeInto(copy.records, pin);
    copy.deadlines = this.deadlines?.freeze(copy.account);
    return copy;
  }

  clone(): NameTable {
    const { records, hasValues } = this;
    const copy = new NameTable(hasValues);
    for (let at = 0; at < records.size; at++) {
      copy.insertAt(at, records.keyAt(at), hasValues ? this.valueAt(at) : undefined);
    }
    return copy;
  }
}
