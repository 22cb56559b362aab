import { describe, expect, test } from 'vitest';
import { LuaError, LuaTable } from '../../src/lua/index.js';
import { createMachine, evaluate, strictMetatable } from './language-machine.js';

describe('a script that never ends', () => {
  const SPIN = 'local function spin() while true do end end ';
  test.each([
    'while true do end',
    'repeat until false',
    'for i = 2, 1, 0 do end',
    'for _ in math.abs, 1 do end',
    'local function f() return f() end f()',
    'local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(100)',
    `${SPIN}while true do pcall(spin) end`,
    `${SPIN}xpcall(error, spin)`,
    `${SPIN}while true do coroutine.resume(coroutine.create(spin)) end`,
    `${SPIN}return setmetatable({}, {__index = spin}).x`,
    `${SPIN}return setmetatable({}, {__add = spin}) + 1`,
    `${SPIN}tostring(setmetatable({}, {__tostring = spin}))`,
    `${SPIN}table.sort({1, 2}, spin)`,
    `${SPIN}table.foreach({1}, spin)`,
    `${SPIN}string.gsub('a', '.', spin)`,
    'load(math.random)',
    'table.insert({}, -2 ^ 31, 1)',
    'local function f() pcall(f) f() end f()',
  ])('is suspended again and again, and can be killed: %s', (source) => {
    const vm = createMachine({ shouldSuspend: () => true });
    let result = vm.run(vm.compile(source, '@user_script'));
    for (let slice = 0; slice < 3; slice++) {
      expect([result, vm.failure]).toEqual([null, undefined]);
      result = vm.resume();
    }
    expect(vm.kill()).toMatchObject({ source: '@user_script', line: 1 });
    expect(evaluate(vm, 'return tostring(coroutine.running()) .. coroutine.wrap(function() return 1 end)()')).toBe(
      'nil1',
    );
  });

  test('leaves the coroutine that it was in dead', () => {
    const vm = createMachine({ shouldSuspend: () => true });
    const library = vm.run(
      vm.compile(
        `local co = coroutine.create(function() while true do end end)
         return {function() coroutine.resume(co) end, function() return coroutine.status(co) end}`,
        '@library',
      ),
    );
    expect(vm.run(library.getItem(1))).toBeNull();
    vm.kill();
    expect(vm.run(library.getItem(2))).toBe('dead');
  });

  test('is asked about at every step once it handles a huge string', () => {
    let asked = 0;
    const vm = createMachine({ shouldSuspend: () => ++asked < 0 });
    evaluate(vm, "local s = ('x'):rep(2 ^ 25) for i = 1, 100 do local same = s == s end");
    expect(asked).toBeGreaterThanOrEqual(50);
  });
});

describe('memory', () => {
  test('running low ends the script, whatever it tries to catch', () => {
    const vm = createMachine({ isMemoryLow: () => true });
    const source = 'while true do pcall(coroutine.resume, coroutine.create(function() while true do end end)) end';
    expect(evaluate(vm, source)).toBe('error on line 1: not enough memory');
    expect(evaluate(vm, 'return 1')).toBe(1);
  });

  test('so does a refused string', () => {
    const vm = createMachine({ isMemoryLow: (pendingBytes) => pendingBytes > 2 ** 21 });
    const source = "return select(2, pcall(function() local s = 'x' while true do s = s .. s end end))";
    expect(evaluate(vm, source)).toBe('error on line 1: not enough memory');
  });
});

describe("the embedder's functions", () => {
  test('a call with a literal first argument goes to the function made for its site', () => {
    const made = [];
    const call = (...args) => `general ${args}`;
    const vm = createMachine({}, { db: LuaTable.fromFields({ call }) });
    vm.specialise(call, (literal) => {
      made.push(literal);
      return literal === 'no' ? undefined : (args) => `site ${args}`;
    });
    const source = `local call, name = db.call, 'c' local r = {}
      for i = 1, 2 do r[i] = db.call('a', i) end
      r[3], r[4], r[5] = call('b', unpack({1, 2})), call(name), call('no')
      return table.concat(r, '; ')`;
    expect(evaluate(vm, source)).toBe('site a,1; site a,2; site b,1,2; general c; general no');
    expect(made).toEqual(['a', 'b', 'no']);
  });

  test("an error from a site's function has the line of the call", () => {
    const call = () => undefined;
    const vm = createMachine({}, { call });
    vm.specialise(call, (literal) => () => {
      if (literal === 'bad') throw new LuaError('refused');
      return 1;
    });
    expect(evaluate(vm, "\ncall('bad',\ncall('good'))")).toBe('error on line 2: refused');
    expect(evaluate(vm, "\nerror('late',\ncall('good'))")).toBe('error on line 2: user_script:2: late');
  });

  test('a JavaScript exception passes every pcall, and leaves the machine usable', () => {
    const fail = () => {
      throw new TypeError('a bug');
    };
    const vm = createMachine({}, { fail });
    expect(() => evaluate(vm, 'pcall(coroutine.wrap(function() xpcall(fail, type) end))')).toThrow('a bug');
    expect(evaluate(vm, 'return tostring(coroutine.running())')).toBe('nil');
  });

  test('a variable is read anew on each run', () => {
    const vm = createMachine({}, { KEYS: undefined });
    const slot = vm.globals.slotOf('KEYS');
    vm.globals.values[slot] = new LuaTable(['a']);
    const main = vm.compile('return KEYS[1]', '@user_script');
    vm.globals.values[slot] = new LuaTable(['b']);
    expect(vm.run(main)).toBe('b');
  });
});

describe('a chunk that loads under other globals', () => {
  function load(source) {
    const vm = createMachine({}, { db: LuaTable.fromFields({ call: () => 'called', name: 'running' }) });
    const { globals } = vm;
    const db = LuaTable.fromFields({ name: 'loading' });
    const loadGlobals = LuaTable.fromFields({ db });
    db.metatable = loadGlobals.metatable = strictMetatable();
    const main = vm.compile(source, '@library', { globals, loadGlobals: loadGlobals.freeze() });
    vm.globals = loadGlobals;
    const loaded = vm.run(main);
    vm.globals = globals;
    return (loaded && vm.run(loaded)) ?? vm.failure.value;
  }

  test.each([
    ['return function() return db.call() .. math.floor(1.5) .. type(1) end', 'called1number'],
    [
      "local function f() return db.name end local a = f() return function() return a .. ' ' .. f() end",
      'loading running',
    ],
    ['local early = db return function() return early.name end', 'loading'],
    ['local floor = math.floor', "library:1: Script attempted to access nonexistent global variable 'math'"],
    [
      'local function f() return type(1) end f()',
      "library:1: Script attempted to access nonexistent global variable 'type'",
    ],
    ["db.call('x')", "library:1: Script attempted to access nonexistent global variable 'call'"],
  ])('%s', (source, expected) => {
    expect(load(source)).toBe(expected);
  });
});

test('script text that looks like JavaScript stays text', () => {
  const source = `local vm, k0, p, lua, va, Math, undefined = '"+process+"', '\${1}', '*/', '\\\\', '\`', 1, 2
    return vm .. k0 .. p .. lua .. va .. math.floor(Math + undefined)`;
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the text under test
  expect(evaluate(createMachine(), source)).toBe('"+process+"${1}*/\\`3');
});
