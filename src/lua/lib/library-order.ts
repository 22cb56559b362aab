import { LuaTable } from '../native.js';

/** Globals and libraries never change, so each has one order, which is the one that `pairs` gives in Redis. */
const ORDERS: Readonly<Record<string, string>> = {
  _G: `string xpcall __redis__err__handler tostring _VERSION unpack setmetatable next assert tonumber rawequal
    collectgarbage struct getmetatable ARGV _G cjson math pcall KEYS redis type bit cmsgpack select rawset gcinfo rawget
    loadstring table coroutine pairs ipairs error load`,
  string: 'sub upper len gfind rep find match char dump gmatch reverse byte format gsub lower',
  table: 'setn insert getn foreachi maxn foreach concat sort remove',
  math: `log max acos huge ldexp pi cos tanh pow deg tan cosh sinh random randomseed frexp ceil floor rad abs sqrt modf
    asin min mod fmod log10 atan2 exp sin atan`,
};

/** The other libraries get Redis's order from that of their definitions. */
export function orderLibraries(globals: LuaTable): void {
  for (const [name, order] of Object.entries(ORDERS)) {
    const library = globals.getField(name);
    if (library instanceof LuaTable) library.fixOrder(order.split(/\s+/));
  }
}
