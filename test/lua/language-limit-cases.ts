const series = (count, write, separator = ', ') => Array.from({ length: count }, (_, at) => write(at)).join(separator);
const names = (count, letter = 'a') => series(count, (at) => letter + at);
const ones = (count) => series(count, () => '1');
const usingUpvalues = (count) => `local ${names(count)}\nlocal function f() return {${names(count)}} end return 'ok'`;
const syntax = (message, line = 1) => `syntax: user_script:${line}: ${message}`;

/** Scripts at and just past Lua's limits, and very long ones, with what Redis makes of each. */
export const LIMIT_CASES = [
  ['200 locals', `local ${names(200)} return 'ok'`, 'ok'],
  ['201 locals', `local ${names(201)}`, syntax('main function has more than 200 local variables')],
  [
    'a loop past 200 locals',
    `local ${names(197)} for i = 1, 2 do end`,
    syntax('main function has more than 200 local variables'),
  ],
  ['60 upvalues', usingUpvalues(60), 'ok'],
  ['61 upvalues', usingUpvalues(61), syntax('function at line 2 has more than 60 upvalues', 2)],
  ['198 parentheses', `return ${'('.repeat(198)}'ok'${')'.repeat(198)}`, 'ok'],
  ['199 parentheses', `return ${'('.repeat(199)}'ok'${')'.repeat(199)}`, syntax('chunk has too many syntax levels')],
  ['198 loops', `${'while true do '.repeat(198)}return 'ok'${' end'.repeat(198)}`, 'ok'],
  ['66 functions', `${'return (function() '.repeat(66)}return 'ok'${' end)()'.repeat(66)}`, 'ok'],
  ['190 tables', `return #${'{'.repeat(190)}${'}'.repeat(190)}`, 1],
  ['190 concatenations', `local a = 'x' return #(${series(190, () => 'a', ' .. ')})`, 190],
  ['248 arguments', `return select('#', ${ones(247)})`, 247],
  ['249 arguments', `return select('#', ${ones(248)})`, syntax("function or expression too complex near '<eof>'")],
  ['300 results', `return ${ones(300)}`, syntax("function or expression too complex near '1'")],
  [
    '201 targets',
    `local a ${series(201, () => 'a')} = 1`,
    syntax('main function has more than 199 variables in assignment'),
  ],
  ['a long sum', `local a = 1 return ${series(5000, () => 'a', ' + ')}`, 5000],
  ['a long choice', `local a return ${series(5000, () => 'a', ' or ')} or 'ok'`, 'ok'],
  ['a long path', `local t = {v = 'ok'} t.t = t return t${'.t'.repeat(5000)}.v`, 'ok'],
  [
    'a long chain of calls',
    `local n = 0 local function f() n = n + 1 return f end f${'()'.repeat(2000)} return n`,
    2000,
  ],
  ['a long elseif', `local a = 2999 if ${series(3000, (at) => `a == ${at} then return ${at}`, ' elseif ')} end`, 2999],
  ['a long list', `return #{${series(20000, (at) => `'s${at}'`)}}`, 20000],
  ['a long list of calls', `local function f() return 1 end return #{${series(2000, () => 'f()')}}`, 2000],
  ['a long record', `return ({${series(5000, (at) => `k${at} = ${at}`)}}).k4999`, 4999],
  ['a long map', `return #{${series(5000, (at) => `[${at + 1}] = 1`)}}`, 5000],
];
