import type { Bytes } from '../../support/bytes.js';
import type { LuaState } from './state.js';
import { LuaUserdata, type LuaValue, numberToText, typeName } from './values.js';

const FIRST_ADDRESS = 0x5600_0000_0000;
const ADDRESS_STEP = 0x40;

/** Made-up addresses, which tell objects apart and nothing about the process. */
export class Addresses {
  private readonly known = new WeakMap<object, number>();
  private next = FIRST_ADDRESS;

  of(value: object): Bytes {
    if (!this.known.has(value)) {
      this.known.set(value, this.next);
      this.next += ADDRESS_STEP;
    }
    return `0x${this.known.get(value)!.toString(16)}`;
  }
}

/** `tostring` for a value that has no `__tostring`. */
export function describe(vm: LuaState, value: LuaValue): Bytes {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return numberToText(value);
  if (value === undefined) return 'nil';
  if (typeof value === 'boolean') return value ? 'true' : 'false';
  return `${typeName(value)}: ${value instanceof LuaUserdata ? value.address : vm.addresses.of(value)}`;
}
