import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ArgumentError, LibraryError, LuaError } from '../../src/lua/index.js';
import { createMachine, evaluate } from './language-machine.js';

const SHARED_TABLE = 'local t = {1} for i = 1, 15 do t = {t, t, t, t, t, t, t, t} end';

describe('endless work can be killed', () => {
  test.for([
    "return ('a'):rep(60):find(('a*'):rep(30) .. 'b')",
    "return ('a'):rep(60):match(('.-'):rep(30) .. 'b')",
    "return ('a'):rep(60):gsub(('a?'):rep(60) .. ('a'):rep(60) .. 'b', '')",
    "return ('a'):rep(60):gsub(('a*'):rep(30) .. 'b', type)",
    "for _ in ('a'):rep(60):gmatch(('(a*)'):rep(30) .. '%1b') do end",
    "return ('('):rep(1e6):find('%b()')",
    "return (' '):rep(1e6):find('%s*x')",
    "return ('a'):rep(4e6):find(('a'):rep(1e5) .. 'b' .. ('a'):rep(1e5), 1, true)",
    `${SHARED_TABLE} return cjson.encode(t)`,
    `${SHARED_TABLE} return cmsgpack.pack(t)`,
    'local json = cjson.new() json.encode_sparse_array(false, 0) return json.encode({[2^30] = 1})',
    "return cjson.decode('[' .. ('{},'):rep(1e6) .. '1]')",
    "return cmsgpack.unpack('\\221\\255\\255\\255\\255' .. ('\\144'):rep(1e6))",
  ])('%s', (source) => {
    const vm = createMachine({ shouldSuspend: () => true });
    let result = vm.run(vm.compile(source, '@user_script'));
    for (let slice = 0; slice < 10; slice++) {
      expect([result, vm.failure]).toEqual([null, undefined]);
      result = vm.resume();
    }
    vm.kill();
    expect(evaluate(vm, "return cjson.encode({(('a b'):gsub('%s*b', 'c'))})")).toBe('["ac"]');
  });
});

describe('a result that is too large is an error', () => {
  test.for([
    "return ('ab'):rep(2^30)",
    "return ('a'):rep(2^20):gsub('.+', ('%0'):rep(1000))",
    "local big = ('a'):rep(2^20) return ('a'):rep(1000):gsub('.', {a = big})",
    "local big = ('a'):rep(2^20) local t = {} for i = 1, 600 do t[i] = big end return ('%s'):rep(600):format(unpack(t))",
    "local big = ('a'):rep(2^20) local t = {} for i = 1, 600 do t[i] = big end return cmsgpack.pack(t)",
    "local big = ('a'):rep(2^20) local t = {} for i = 1, 600 do t[i] = big end return struct.pack(('s'):rep(600), unpack(t))",
  ])('%s', (source) => {
    expect(evaluate(createMachine(), source)).toBe('error on line 1: not enough memory');
  });

  test('and so is one that the host has no room for', () => {
    const vm = createMachine({ isMemoryLow: (pendingBytes) => pendingBytes > 2 ** 21 });
    expect(evaluate(vm, `${SHARED_TABLE} return cjson.encode(t)`)).toBe('error on line 1: not enough memory');
  });
});

test.for([
  ["return ('a'):find(('a?'):rep(20001))", 'pattern too complex'],
  ["return ('a'):match(('a'):rep(2^20 + 1))", 'pattern too complex'],
  ["return ('%d'):rep(2^16 + 1):format(1)", 'invalid format (too many directives)'],
  ['local t = {} t.t = t return cjson.encode(t)', 'Cannot serialise, excessive nesting (1001)'],
  ['return string.dump(function() end)', 'unable to dump given function'],
])('%s is refused', ([source, message]) => {
  expect(evaluate(createMachine(), source)).toBe(`error on line 1: user_script:1: ${message}`);
});

test('the longest pattern allowed matches without recursion', () => {
  expect(evaluate(createMachine(), "return #('a'):rep(20000):match(('a?'):rep(20000))")).toBe(20000);
});

describe('any bytes give a value or a Lua error', () => {
  // A long run: LUA_FUZZ_RUNS=300000 npx vitest run test/lua/library-limits.test.ts
  const options = { numRuns: Number(process.env.LUA_FUZZ_RUNS ?? 2000), seed: 1 };
  const byte = fc.integer({ min: 0, max: 255 }).map((code) => String.fromCharCode(code));
  const textOf = (pieces) =>
    fc.string({ unit: fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, byte), maxLength: 40 });
  const data = textOf('\0\x01\x02\x81\x82\x91\x92\xa1\xc0\xca\xcb\xcf\xd3\xd9\xdb\xdc\xdd\xde\xdf\xff');

  test.for([
    ['cjson', 'decode', fc.tuple(textOf([...'[[{]}",:\\-1.e ', '{"a":', '"b"', '\\u', 'd83d', 'null', '0x']))],
    ['cmsgpack', 'unpack', fc.tuple(data)],
    ['cmsgpack', 'unpack_limit', fc.tuple(data, fc.integer({ min: -1, max: 5 }), fc.integer({ min: -1, max: 9 }))],
    ['struct', 'unpack', fc.tuple(textOf([...'bBhiIlfdsx<>!0189', 'c0', 'c']), data, fc.oneof(fc.nat(4), fc.double()))],
    ['string', 'gsub', fc.tuple(textOf('ab()'), textOf('ab()[]%^$*+-?.f1'), textOf('%012'))],
  ])('%s.%s', { timeout: 900_000 }, ([library, name, inputs]) => {
    const vm = createMachine();
    const callee = vm.globals.getField(library).getField(name);
    const outcomes = new Set();
    const property = fc.property(inputs, (args) => {
      vm.reset();
      try {
        callee(...args);
        outcomes.add('value');
      } catch (thrown) {
        if (![LibraryError, ArgumentError, LuaError].some((kind) => thrown instanceof kind)) throw thrown;
        outcomes.add('error');
      }
    });
    fc.assert(property, options);
    expect(outcomes).toEqual(new Set(['value', 'error']));
  });
});
