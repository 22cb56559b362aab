import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createMachine, evaluate } from '../../lua/language-machine.js';
import { generateProgram, seededRandom } from './language-programs.js';

const COUNT = Number(process.env.ATOMIS_LINE_PROGRAMS ?? 60);

/** Reads programs that end in a zero byte, and prints the lines that the hook gets for each. */
const ORACLE = `
for source in io.read('*a'):gmatch('(%Z*)%z') do
  local lines = {}
  local function hook(_, line)
    if debug.getinfo(2, 'S').source == '@program' then lines[#lines + 1] = line end
  end
  local main = assert(loadstring(source, '@program'))
  debug.sethook(hook, 'l') pcall(main) debug.sethook()
  print(table.concat(lines, ' '))
end`;

const luaLines = (programs) =>
  execFileSync('lua5.1', ['-e', ORACLE], {
    input: programs.map((source) => `${source}\0`).join(''),
    maxBuffer: 2 ** 28,
  })
    .toString()
    .split('\n', programs.length);

function runProbed(source, suspends) {
  const lines = [];
  const vm = createMachine();
  const probe = { line: (line) => () => lines.push(line) > 0 && suspends, branch: () => () => {} };
  const compile = vm.compile.bind(vm);
  vm.compile = (text, name) => compile(text, name, { probe });
  return { result: evaluate(vm, source), lines: lines.join(' ') };
}

/** A program with every kind of statement, laid out as people write it, less the cases that docs/lua-tools.md lists. */
function laidOutProgram(seed) {
  const random = seededRandom(seed);
  const pick = (...choices) => choices[random(choices.length)]();
  const value = () =>
    random(2)
      ? `${random(9)}`
      : pick(
          () => 'n',
          () => `(n + ${random(5)}) % 7`,
          () => `id(${value()})`,
          () => `math.max(\n${value()},\n${value()}\n)`,
          () => `#{\n${value()},\nkey = ${value()},\n${value()}\n}`,
          () => `(odd() and ${value()} or\n${value()} + 1)`,
          () => `#('a' ..\nn):rep(2)`,
        );
  const test = () =>
    pick(
      () => `turn() % ${2 + random(2)} == 0`,
      () => 'odd()',
      () => 'not odd()',
      () => `odd() and\n${test()}`,
      () => `turn() % 3 == 1\nor ${test()}`,
    );
  const block = (depth) => Array.from({ length: 1 + random(3) }, () => `${statement(depth - 1)}\n`).join('');
  const loopBody = (depth) => (random(3) ? '' : `if odd() then\nbreak\nend\n`) + block(depth);
  const simple = [
    () => `n = ${value()}`,
    () => `local a, b = ${value()}`,
    () => 'local empty',
    () => `t.x, t[1] = ${value()}, ${value()}`,
    () => `id(\n${value()},\n'text'\n)`,
    () => `table.insert(t, ${value()})`,
    () => '-- a comment\n',
  ];
  const statement = (depth) =>
    pick(
      ...simple,
      ...(depth <= 0
        ? []
        : [
            () => `if ${test()} then\n${block(depth)}end`,
            () =>
              `if ${test()} then\n${block(depth)}n = 1\nelseif ${test()} then\nn = 2\nelse\nn = 3\n${block(depth)}end`,
            () => `if ${test()} then\nn = 1\n${block(depth)}else\nreturn ${value()}\nend`,
            () => `for i = 1, ${random(3)} do\n${loopBody(depth)}end`,
            () => `for k, v in ipairs({1, 2}) do\n${loopBody(depth)}end`,
            () => `while turn() % 3 > 0 and steps < 200 do\nn = 0\n${loopBody(depth)}end`,
            () => `repeat\nn = 0\n${loopBody(depth)}until turn() % 2 == 0 or steps > 200`,
            () => `do\nlocal held = 1\nid(function() return held end)\n${block(depth)}end`,
            () => `local function f(...)\n${block(depth)}end\nf(1)`,
            () => `function t.f()\n${block(depth)}end\nt.f()`,
            () => `pcall(function()\n${block(depth)}error('x')\nend)`,
          ]),
    );
  return `local n, t, steps = 0, {}, 0
local function id(v) return v end
local function turn()
  steps = steps + 1
  return steps
end
local function odd() return turn() % 2 == 1 end
${block(4)}${block(4)}${block(3)}`;
}

test("a probe gets the lines that Lua's line hook gets, in the same order", () => {
  const programs = Array.from({ length: COUNT }, (_, seed) => laidOutProgram(seed));
  const expected = luaLines(programs);
  for (const [seed, source] of programs.entries()) {
    const [ours, theirs] = [runProbed(source, seed % 2 === 1).lines, expected[seed]].map((lines) => lines.split(' '));
    const at = [...theirs, 'the end'].findIndex((line, index) => line !== (ours[index] ?? 'the end'));
    if (at < 0) continue;
    const numbered = source.split('\n').map((line, index) => `${index + 1} ${line}`);
    const near = numbered.slice(Math.max(ours[at] - 8, 0), Number(ours[at]) + 12).join('\n');
    expect(ours.slice(at - 2, at + 2).join(), `seed ${seed}\n${near}\n`).toBe(theirs.slice(at - 2, at + 2).join());
    expect(ours).toEqual(theirs);
  }
});

test('a probe changes no result, even if it suspends the run on every line', () => {
  for (let seed = 0; seed < COUNT / 2; seed++) {
    const source = generateProgram(seed);
    expect(runProbed(source, seed % 2 === 1).result, `seed ${seed}`).toBe(evaluate(createMachine(), source));
  }
});
