import { LuaTable } from '../../src/lua/index.js';
import { evaluate } from './language-machine.js';

/** `show` writes values in the order of `pairs` and with every digit, so that nothing hides a difference. */
const PRELUDE = `local function hex(bytes) return (bytes:gsub('.', function(c) return ('%02x'):format(c:byte()) end)) end
local function text(value)
  if type(value) == 'string' then return '"' .. value .. '"' end
  if type(value) == 'number' then return string.format('%.17g', value) end
  if type(value) == 'function' then return 'function' end
  if type(value) ~= 'table' then return value == cjson.null and 'null' or tostring(value) end
  local entries, dependsOnAddress = {}, false
  for key, item in pairs(value) do
    entries[#entries + 1] = text(key) .. '=' .. text(item) dependsOnAddress = dependsOnAddress or type(key) == 'table'
  end
  if dependsOnAddress then table.sort(entries, function(a, b) return hex(a) < hex(b) end) end
  return '{' .. table.concat(entries, ',') .. '}'
end
local function show(...)
  local parts = {}
  for at = 1, select('#', ...) do parts[at] = text((select(at, ...))) end
  return table.concat(parts, ' ')
end
local function all(iterator)
  local rounds = {}
  repeat rounds[#rounds + 1] = show(iterator()) until rounds[#rounds] == ''
  return table.concat(rounds, ';')
end
local function with(setting, ...) local json = cjson.new() json[setting](...) return json end
local function nest(depth) local t = {} for _ = 2, depth do t = {t} end return t end
local results = {}
local function try(case)
  local ok, value = pcall(case)
  results[#results + 1] = ok and value or '!' .. string.gsub(value, '^user_script:%d+: ', '@')
end
`;

/** A script that gives, for each expression, its values as text, or "!" and its error with "@" for the position. */
export const scriptFor = (expressions) =>
  `${PRELUDE}${expressions.map((expression) => `try(function() return show(${expression}) end)`).join('\n')}
return results`;

export function outcomesOf(vm, expressions) {
  const result = evaluate(vm, scriptFor(expressions));
  if (!(result instanceof LuaTable)) throw new Error(result);
  return result.array;
}

/** Bytes as a Lua string literal. */
export const quote = (bytes) =>
  `'${bytes.replace(/[^ -~]|['\\]/g, (char) => `\\${String(char.charCodeAt(0)).padStart(3, '0')}`)}'`;
