import { LuaTable } from '../native.js';
import type { LuaDialect } from '../runtime/state.js';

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

/** Redis's globals once `os` is among them. */
const ORDERS_WITH_OS = {
  ...ORDERS,
  _G: `string xpcall __redis__err__handler tostring _VERSION os unpack setmetatable next assert tonumber rawequal
    collectgarbage struct getmetatable ARGV _G cjson math pcall KEYS redis type bit cmsgpack select rawset
    rawget loadstring gcinfo coroutine table pairs ipairs error load`,
};

const VALKEY_ORDERS = {
  _G: `type rawequal tostring _G load string error select _VERSION coroutine gcinfo setmetatable assert cjson pcall
    ARGV rawset next KEYS tonumber __server__err__handler redis collectgarbage server loadstring xpcall bit
    cmsgpack pairs unpack ipairs table os math struct rawget __redis__err__handler getmetatable`,
  coroutine: 'wrap status create running yield resume',
  bit: 'tohex arshift lshift ror bnot bor tobit rol rshift band bswap bxor',
  string: 'gsub byte upper dump match sub lower len rep format find reverse char gmatch gfind',
  table: 'getn foreachi concat setn insert remove sort maxn foreach',
  math: `atan2 ceil mod cosh abs huge pi tan tanh sqrt sin asin exp sinh randomseed random rad frexp deg pow log10
    modf min acos floor max cos log fmod atan ldexp`,
};

/** The other libraries get their order from that of their definitions. */
export function orderLibraries(globals: LuaTable, dialect: LuaDialect | undefined): void {
  const ofRedis = globals.getField('os') === undefined ? ORDERS : ORDERS_WITH_OS;
  for (const [name, order] of Object.entries(dialect?.isValkey ? VALKEY_ORDERS : ofRedis)) {
    const library = globals.getField(name);
    if (library instanceof LuaTable) library.fixOrder(order.split(/\s+/));
  }
}
