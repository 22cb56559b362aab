import { LuaTable } from '../native.js';

const MARK_KEYS = ['__is_cjson_array'];
/** As far as Lua follows `__index`. */
const MOST_PARENTS = 100;

/** Each array gets a read-only metatable of its own, as in Redis. */
export function markAsArray(table: LuaTable): void {
  table.metatable = new LuaTable([], MARK_KEYS, [true]).freeze();
}

export function isMarkedAsArray({ metatable }: LuaTable): boolean {
  let holder: unknown = metatable;
  for (let depth = 0; holder instanceof LuaTable && depth < MOST_PARENTS; depth++) {
    const mark = holder.getField(MARK_KEYS[0]);
    if (mark !== undefined) return mark !== false;
    holder = holder.metatable?.getField('__index');
  }
  return false;
}
