/** Seeded Lua programs that always end, and return a trace of what they computed and of the errors that they met. */

export function seededRandom(seed) {
  let state = seed;
  return (bound) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % bound;
  };
}

/**
 * `cut` keeps strings from doubling and `tick` ends loops: Redis has no bound on a script's memory or time.
 * `ordered` keeps back a table whose order depends on addresses.
 */
const PRELUDE = `local out, steps = {}, 0
local function log(...)
  for i = 1, select('#', ...) do
    local v = select(i, ...)
    local kind = type(v)
    out[#out + 1] = v ~= v and 'nan' or (kind == 'table' or kind == 'function' or kind == 'thread') and kind or tostring(v)
  end
  out[#out + 1] = ';'
end
local function cut(v) return type(v) == 'string' and v:sub(1, 24) or v end
local function ordered(t)
  for k in pairs(t) do if type(k) == 'table' or type(k) == 'function' or type(k) == 'thread' then return {} end end
  return t
end
local function tick() steps = steps + 1 if steps > 150 then error('too long', 0) end end
`;

const NUMBERS = ['0', '1', '2', '3', '4', '5', '7', '10', '0.5', '2.25', '1e3', '0x10', '255', '3e9', '1e15'];
const STRINGS = ["''", "'a'", '"bc"', "'10'", "' 7 '", "'0x1F'", "'1e1'", ' [[long]] ', "'\\65\\n'", "'Z'", "'x'"];
const FIELDS = ['x', 'y', 'n', 'len', 'err'];
const TYPES = ['number', 'number', 'string', 'boolean', 'list', 'record', 'function', 'any'];
const BINARY_EVENTS = [
  'add',
  'sub',
  'mul',
  'div',
  'mod',
  'concat',
  'unm',
  'eq',
  'lt',
  'le',
  'index',
  'newindex',
  'call',
];

/** In a template, `<type>` stands for an expression, `<*>` for a list of them, and `~` for a space or a line break. */
const EXPRESSIONS = {
  number: [
    '<number>~+~<number>',
    '<number>~-~<number>',
    '<number> * <number>',
    '(~<number> / <number>~)',
    '(math.floor(<number>) % 8)',
    '(<number>) ^ 2',
    '(- <number>)',
    '#<list>',
    '#(<string>)',
    "select('#',~<*>~)",
    'math.floor(~<number>~)',
    'math.max(<number>,~<number>)',
    'math.min(<number>, <number>)',
    'math.abs(<number>)',
    '(tonumber(<string>) or 1)',
    '(tonumber(<string>, 16) or 2)',
    'string.len(<string>)',
    '(<string>)~:len()',
    '(<boolean>~and~<number>~or~<number>)',
    'table.getn(<list>)',
    'table.maxn(<list>)',
  ],
  string: [
    'cut(<string>~..~<string>)',
    "(<string> .. 'k')",
    'cut(<string> .. <number> ..~<string>)',
    'type(<any>)',
    'tostring(<number> + 1)',
    'tostring(not <any>)',
    '(<string>):sub(1, 2)',
    '(<string>):upper()',
    "cut(table.concat(<list>, ','))",
  ],
  boolean: [
    '(<number>~<~<number>)',
    '(<number> >= <number>)',
    '(<string> <= <string>)',
    '(<string> > <string>)',
    '(<any>~==~<any>)',
    '(<any> ~= <any>)',
    '(not <any>)',
    '(<boolean> and~<boolean>)',
    '(<boolean> or <boolean>)',
    'rawequal(<any>, <any>)',
  ],
  list: ['({~<number>~,~<number>~, <number>~})', '({<number>; <number>, n = <any>})', '({unpack(<list>)})', '({})'],
  record: [
    '({x = <number>,~y = <any>})',
    '({x = <any>, <any>, y = <number>, <*>})',
    '({[<string>] = <any>, [<any>]~= <number>, x = 1, x = <number>})',
    '({len = <function>, err = <string>})',
    '({<*>})',
  ],
  any: [
    '<list>[~<number>~]',
    '<list>[1]',
    '<record>~.FIELD',
    '<record>[<any>]',
    '<function>(~<*>~)',
    '(<function>(<*>))',
    '<record>:len(<*>)',
    '(<any>~and <any>)',
    '(<any> or~<any>)',
    '(<any> and <any> or <any>)',
    'rawget(<record>, <any>)',
    'select(2, <any>, <*>)',
    'select(-1, <any>, <*>)',
    'unpack(<list>)',
    'unpack(<record>, 1, 3)',
    'pcall(<function>, <*>)',
    'xpcall(<function>, log)',
    'xpcall(<function>, type)',
    'next(<list>, 1)',
    'assert(<any>, <*>)',
    'coroutine.wrap(<function>)(<*>)',
    'table.foreachi(<list>, <function>)',
    'getmetatable(<record>)',
  ],
};

const OBJECT_EXPRESSIONS = [
  '(<object>~+ <any>)',
  '(<number> * <object>)',
  '(<object> % <object>)',
  'cut(<object> .. <string> .. <object>)',
  '(- <object>)',
  '(<object> == <object>)',
  '(<object> ~= <object>)',
  '(<object> < <object>)',
  '(<object>~>= <object>)',
  '<object>.FIELD',
  '<object>[<any>]',
  '<object>(<*>)',
  '<object>:len(<*>)',
];

const STATEMENTS = [
  'log(~<*>~)',
  'log(<any>, <number>, <string>)',
  'log(<any>)',
  'log(pcall(<function>,~<*>))',
  'log(pcall(<function>))',
  ';<record>.FIELD~=~<any>',
  ';<record>[<string>] = <any>',
  ';<record>.x, <record>.y = <*>',
  ';<function>(<*>)',
  'table.insert(<list>, <number>)',
  'table.insert(<list>, 1, <number>)',
  'log(table.remove(<list>))',
  'log(table.remove(<list>, 1))',
  'rawset(<record>, <string>, <any>)',
  'do local t = {5, <number>, 2, 8, 2, <number>, 1} table.sort(t, <function>) log(unpack(t, 0, 9)) end',
  'do local t = <list> table.sort(t) log(unpack(t)) end',
  'for k, v in pairs(ordered(<record>)) do log(k, v) end',
  'do local co = coroutine.create(<function>) for i = 1, 3 do log(coroutine.resume(co, <*>)) log(coroutine.status(co)) end end',
  'if <boolean> then error(<string>, LEVEL) end',
];

const OBJECT_STATEMENTS = [';<object>.FIELD = <any>', ';<object>[<any>], <object>.y = <*>'];

class ProgramWriter {
  variables = [];
  nameCount = 0;
  functionDepth = 0;
  isVararg = true;
  isInLoop = false;

  constructor(random) {
    this.random = random;
    this.hasMetatables = random(2) === 0;
    this.mistakeOdds = this.pick([12, 40, 200]);
  }

  pick(options) {
    return options[this.random(options.length)];
  }

  repeat(most, write) {
    return Array.from({ length: this.random(most + 1) }, write);
  }

  fill(template, depth) {
    return template.replace(/<([a-z]+|\*)>|~(?!= <[a-z]+>\)$)|FIELD|LEVEL/g, (hole, type) => {
      if (hole === '~') return this.random(5) === 0 ? '\n' : ' ';
      if (hole === 'FIELD') return this.pick(FIELDS);
      if (hole === 'LEVEL') return String(this.random(4));
      return type === '*' ? this.list(depth - 1) : this.expression(type, depth - 1);
    });
  }

  list(depth) {
    const last = this.isVararg && this.random(4) === 0 ? '...' : this.expression('any', depth);
    return [...this.repeat(2, () => this.expression('any', depth)), last].join(this.fill(',~', 0));
  }

  expression(wanted, depth) {
    if (this.random(this.mistakeOdds) === 0) return this.mistake(depth);
    const type = wanted === 'any' ? this.pick([...TYPES, 'any', 'any']) : wanted;
    const candidates = this.variables.filter((variable) => variable.type === type);
    if (candidates.length > 0 && (depth <= 0 || this.random(2) === 0)) return this.pick(candidates).name;
    if (type === 'function') return depth <= 0 ? 'log' : `(function ${this.functionBody(depth)})`;
    if (type === 'object') return `setmetatable(${this.expression('record', 0)}, meta)`;
    if (depth <= 0) return this.literal(type);
    const isOnObjects = type === 'any' && this.hasMetatables && this.random(2) === 0;
    return this.fill(this.pick(isOnObjects ? OBJECT_EXPRESSIONS : EXPRESSIONS[type]), depth);
  }

  mistake(depth) {
    if (this.variables.length > 0 && this.random(2) === 0) return this.pick(this.variables).name;
    return this.random(8) === 0 ? this.pick(['missing', 'math.none']) : `(${this.expression('any', depth - 1)})`;
  }

  literal(type) {
    if (type === 'number') return this.pick(NUMBERS);
    if (type === 'string') return this.pick(STRINGS);
    if (type === 'boolean') return this.pick(['true', 'false']);
    return type === 'any' ? 'nil' : { list: '({3, 1, 2})', record: '({x = 1, y = 2})' }[type];
  }

  declare(type) {
    const name = `v${this.nameCount++}`;
    this.variables.push({ name, type });
    return name;
  }

  scoped(changes, write) {
    const { variables, functionDepth, isVararg, isInLoop } = this;
    Object.assign(this, { variables: variables.slice(-25) }, changes);
    const text = write();
    Object.assign(this, { variables, functionDepth, isVararg, isInLoop });
    return text;
  }

  functionBody(depth) {
    const isVararg = this.random(3) === 0;
    return this.scoped({ functionDepth: this.functionDepth + 1, isVararg, isInLoop: false }, () => {
      const parameters = [
        ...this.repeat(2, () => this.declare(this.pick(['any', 'number']))),
        ...(isVararg ? ['...'] : []),
      ];
      const body = this.statements(depth - 1, 2);
      const result = this.pick(['', 'return <*>', 'return <any>', 'return <function>(<*>)', 'return <boolean>']);
      return `(${parameters.join(', ')}) tick()\n${body}${this.fill(result, Math.min(depth, 2))} end`;
    });
  }

  statements(depth, most) {
    return this.repeat(most, () => `${this.statement(depth).replace(/^;/, 'do end ')};\n`).join('');
  }

  block(depth) {
    return this.scoped({}, () => {
      const body = this.statements(depth - 1, 3);
      const exits = this.isInLoop ? ['break'] : this.functionDepth > 0 ? ['return <*>'] : [''];
      return `${body}${this.random(6) === 0 ? this.fill(this.pick(exits), 1) : ''} `;
    });
  }

  loop(depth) {
    const head = (template) => this.fill(template, 2);
    const body = () => `tick() ${this.block(depth)}`;
    const writers = [
      (range = head(this.pick(['1, 3', '3, 1, -1', '0.1, 0.35, 0.1', '<number>,~4~', '1, 3, <number>']))) =>
        `for ${this.declare('number')} = ${range} do ${body()}end`,
      (list = head(this.pick(['ipairs(<list>)', 'pairs(ordered(<list>))', 'next, {6, 7}', 'ipairs(<list>, 1)']))) =>
        `for ${this.declare('number')}, ${this.declare('number')} in ${list} do ${body()}end`,
      (iterator = `function ${this.functionBody(1)}`) => `for ${this.declare('any')} in ${iterator} do ${body()}end`,
      () => `do local i = 0 while i < 3 and ${head('<any>')} do i = i + 1 ${body()}end end`,
      () => `do local i = 0 repeat local j = i i = i + 1 ${body()}until j > 1 or ${head('<boolean>')} end`,
    ];
    return this.scoped({ isInLoop: true }, () => this.pick(writers)());
  }

  statement(depth) {
    const choice = this.random(depth > 0 ? 16 : 10);
    const size = Math.min(depth + 1, 3);
    if (choice < 2) {
      const type = this.hasMetatables && this.random(4) === 0 ? 'object' : this.pick(TYPES);
      const value = this.expression(type, size);
      return `local ${this.declare(type)} = ${value}`;
    }
    if (choice < 4 && this.variables.length > 0) {
      const targets = [this.pick(this.variables), ...this.repeat(1, () => this.pick(this.variables))];
      return `${targets.map(({ name }) => name).join(', ')} = ${targets.map(({ type }) => this.expression(type, size)).join(', ')}`;
    }
    if (choice === 4) {
      const values = this.list(size - 1);
      return `local ${this.declare('any')}, ${this.declare('any')}, ${this.declare('any')} = ${values}`;
    }
    if (choice === 5 && this.functionDepth > 0 && this.random(2) === 0)
      return this.fill('log(coroutine.yield(<*>))', 1);
    if (choice === 6 && this.hasMetatables) return this.fill(this.pick(OBJECT_STATEMENTS), size);
    if (choice < 10) return this.fill(this.pick(STATEMENTS), size);
    if (choice < 12) return this.loop(depth);
    if (choice === 12) return `local function ${this.declare('function')}${this.functionBody(depth)}`;
    if (choice === 13) return `log(pcall(function ${this.functionBody(depth + 1)}))`;
    const clause = () => `${this.fill('<any>~', 3)}then ${this.block(depth)}`;
    return `if ${[clause(), ...this.repeat(2, clause)].join('elseif ')}else ${this.block(depth)}end`;
  }

  program() {
    let text = PRELUDE;
    if (this.hasMetatables) {
      text += 'local meta = {}\n';
      for (const event of BINARY_EVENTS) {
        if (this.random(5) > 0) text += `function meta.__${event}${this.functionBody(this.random(2))}\n`;
      }
    }
    for (let count = 0; count < 4; count++) {
      text += `steps = 0 log(pcall(function ${this.scoped({ functionDepth: 1 }, () => `(...)\n${this.statements(2, 6)}`)} end, 1, 'p'))\n`;
    }
    // Only plain values outside `pcall`: Redis 7.0.15 crashes on an uncaught error that is a table without `err`.
    return `${text}${this.fill('log(<number>, <string>)', 1)}\nreturn table.concat(out, ' ')`;
  }
}

export const generateProgram = (seed) => new ProgramWriter(seededRandom(seed)).program();

const SPLINTERS = [
  ...'and break do else elseif end for function if in local nil not repeat return then until while x 1 1e 0x 1..2'.split(
    ' ',
  ),
  ...'( ) { } [ ] [[ ]] [=[ ]=] [= -- --[[ " \' \\ \\256 . .. ... , ; : = == ~ ~= # @ \n \r \r\n \0 \x01 \xff'.split(
    ' ',
  ),
];

/** A program with a few pieces cut out, repeated or put in. */
export function generateMutant(seed) {
  const random = seededRandom(~seed);
  let source = generateProgram(seed);
  for (let edits = 1 + random(2); edits > 0; edits--) {
    const at = random(source.length + 1);
    const pieces = ['', SPLINTERS[random(SPLINTERS.length)], ` ${SPLINTERS[random(SPLINTERS.length)]} `];
    const rest = [at, at + random(6), at + random(6), Math.max(0, at - random(12)), source.length][random(5)];
    source = source.slice(0, at) + pieces[random(3)] + source.slice(rest);
  }
  return source;
}
