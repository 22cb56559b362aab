import { describe, expect, test } from 'vitest';
import { createMachine, createStutteringMachine, evaluate } from './language-machine.js';
import examples from './library-examples.json' with { type: 'json' };
import { outcomesOf } from './library-harness.js';

// Each example is an expression and what Redis 7.0.15 gave for it.
describe.for(Object.entries(examples))('%s', ([, pairs]) => {
  const expressions = pairs.map(([expression]) => expression);
  const run = (vm) => outcomesOf(vm, expressions).map((outcome, at) => [expressions[at], outcome]);

  test('gives what Redis gives', () => {
    expect(run(createMachine())).toEqual(pairs);
  });

  test('gives the same when suspended at every chance', () => {
    expect(run(createStutteringMachine())).toEqual(pairs);
  });
});

describe('state', () => {
  test('math.random goes on from one script to the next, and machines do not share it', () => {
    const vm = createMachine();
    const draw = 'return math.random(100)';
    expect([evaluate(vm, draw), evaluate(vm, draw), evaluate(createMachine(), draw)]).toEqual([40, 85, 40]);
  });

  test('a cjson setting outlives its script, but reaches no other module or machine', () => {
    const vm = createMachine();
    evaluate(vm, 'cjson.encode_number_precision(3)');
    expect(evaluate(vm, 'return cjson.encode(math.pi)')).toBe('3.14');
    expect(evaluate(vm, 'return cjson.new().encode(math.pi)')).toBe('3.1415926535898');
    expect(evaluate(createMachine(), 'return cjson.encode(math.pi)')).toBe('3.1415926535898');
  });

  test('records decoded with the same keys change independently', () => {
    const source = `local a, b = cjson.decode('{"x":1,"y":2}'), cjson.decode('{"x":3,"y":4}')
      a.z, a.x, b[2] = 5, nil, 6
      return cjson.encode({a, b, cjson.decode('{"x":7,"y":8}')})`;
    expect(evaluate(createMachine(), source)).toBe('[{"y":2,"z":5},{"y":4,"x":3,"2":6},{"y":8,"x":7}]');
  });

  test('results stay right after the caches of keys, patterns and formats have overflowed', () => {
    const source = `for i = 1, 3000 do
        local record = cjson.decode('{"k' .. i .. '":1,"id":' .. i .. '}')
        assert(record['k' .. i] == 1 and record.id == i)
        assert(('<' .. i .. '>'):match('<(' .. i .. ')>') .. 'x' == (i .. '%s'):format('x'))
      end
      return true`;
    expect(evaluate(createMachine(), source)).toBe(true);
  });

  test('a failed call leaves nothing in the next result', () => {
    const source = 'pcall(cjson.encode, {1, 2, type}) return cjson.encode({3})';
    expect(evaluate(createMachine(), source)).toBe('[3]');
  });

  test('iterators over one pattern keep their own places', () => {
    const source = `local seen = ''
      for a in ('12'):gmatch('(%d)') do for b in ('34'):gmatch('(%d)') do seen = seen .. a .. b .. ' ' end end
      return seen`;
    expect(evaluate(createMachine(), source)).toBe('13 14 23 24 ');
  });
});
