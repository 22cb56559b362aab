import type { ScriptRun } from './script-run.js';
import type { Terminal } from './terminal.js';

export interface Example {
  readonly name: string;
  /** What to try next. */
  readonly hint: string;
  /** Goes into the editor. */
  readonly script?: ScriptRun;
  run(first: Terminal, second: Terminal): void;
}

export const FIRST_SCRIPT: ScriptRun = {
  source: `local n = redis.call('GET', KEYS[1])
if tonumber(n or 0) < 1 then
  return 'sold out'
end
redis.call('RPUSH', KEYS[2], ARGV[1])
return redis.call('DECR', KEYS[1])`,
  keys: '{茶}:库存 {茶}:订单',
  args: '小明',
};

const RUNAWAY_SCRIPT: ScriptRun = {
  source: 'local turns = 0\nwhile true do\n  turns = turns + 1\nend',
  keys: '',
  args: '',
};

function typeAll(terminal: Terminal, lines: string[]): void {
  for (const line of lines) terminal.type(line);
}

export const EXAMPLES: readonly Example[] = [
  {
    name: 'A sale in Lua',
    hint: 'Console B bought one of three. Run the script again until it sells out.',
    script: FIRST_SCRIPT,
    run(first, second) {
      first.type('SET {茶}:库存 3');
      second.evaluate(FIRST_SCRIPT);
    },
  },
  {
    name: 'A broken watch',
    hint: 'EXEC answered nil. Press WHY in console A to see which key changed, and who changed it.',
    run(first, second) {
      typeAll(first, ['SET seats 5', 'WATCH seats', 'MULTI', 'DECR seats']);
      second.type('SET seats 0');
      first.type('EXEC');
    },
  },
  {
    name: 'Two mistakes',
    hint: 'A transaction was half applied, and a price lost its fraction. Press DOCTOR in either console.',
    run(first, second) {
      typeAll(first, ['MULTI', 'SET greeting 你好', 'INCR greeting', 'EXEC']);
      second.type('EVAL "return 3.99" 0');
    },
  },
  {
    name: 'A runaway script',
    hint: 'Console A started an endless loop. SCRIPT KILL in console B ends it.',
    script: RUNAWAY_SCRIPT,
    run: (first) => first.evaluate(RUNAWAY_SCRIPT),
  },
];
