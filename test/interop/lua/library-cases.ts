/** Seeded calls of the Lua libraries, as expressions for the script in test/lua/library-harness.ts. */
import { quote } from '../../lua/library-harness.js';
import { seededRandom } from './language-programs.js';

const words = (text) => text.split(' ');
const OUT_OF_RANGE = words(
  '2^63 -2^63 2^63+2^11 2^63-2^10 -2^63-2^11 2^64 2^64-2^11 1e300 -1e300 1/0 -1/0 0/0 -(0/0) 2^31 -2^31-1 2^32+2 -0.5',
);
const WRONG = ['nil', 'true', '{}', "'x'", "''", "'2'", "' 0x3 '", '1.5'];
const EDGES = words('0 1 31 32 33 127 128 129 255 256 32768 32769 65535 65536 2147483647');
const PATTERN_ATOMS = words(
  'a a b b c 1 . . %a %d %s %w %p %l %u %x %c %z %A %D %S %W %. %% %( %] %e [ab] [^a] [a-c] [%d_] []] [^]] [a-] [%a-z] [b-a] [\xe0-\xff] \xe9',
);
const PATTERN_ODDITIES = words('() %b() %baa %f[%w] %f[%W] %f[%z] %f[^%z] %1 %2 %0 ( ) [ ] [^ [% % %b %f ^ $ * - \0');
const SUBJECT_PARTS = [...'aaabbc12 _.()]%-A\n\0\xe9', 'ab', 'aa', '(a)', 'word '];
const TEMPLATES = ['', '-', '%0', '%1', '<%1|%2>', '%%', '%', '%a', '%0%0', '%9'].map(quote);
const LOOKUPS = [
  "{a = 'X', b = 2, c = false, [1] = 'one', ab = true, aa = {}}",
  "setmetatable({}, {__index = function(_, key) return key .. '!' end})",
  'function(...) return show(...) end',
  "function(first) if first ~= 'a' then return #tostring(first), 1 end end",
  "function(first) return (tostring(first):gsub('%w', '%0%0')) end",
  'string.upper',
];
const NUMBER_PARTS = words('0 1 9 007 123456789012345678 . . e E e+ e-3 e400 - + 0x 0X f p p-2 inf INFINITY nan ( ) x');
const JSON_SCALARS = words('true false null 0 -0 12 -7 1.5 1e3 -2.5E-3 1e999 12345678901234567890 0.1 [] {}');
const JSON_STRING_PARTS = words(
  'a b id \\n \\" \\\\ \\/ \\b \\t \\u0041 \\u0000 \\u00e9 \\u20AC \\ud83d\\ude00 \xe9 \x7f a_rather_long_piece',
);
const JSON_DAMAGE = [
  ...'{}[]:,"\\ \n\0\f-+.eEx01',
  ...words('\\u \\ud800 \\udc00 \\U0041 inf NaN -Infinity 0x1p4 tru null'),
];
const STRUCT_FIELDS = words(`b B h H i I l L T i1 i2 I3 i5 I7 i8 I8 i9 i12 i16 I16 i0 f d s c c2 c5 c0`);
const STRUCT_OTHERS = [...words('< > > ! !2 !4 x x'), ' '];
const STRUCT_FAULTS = words('!3 !0 i33 z x7 7 = c99999999999 \0');

export function createCases(seed) {
  const below = seededRandom(seed);
  const pick = (items) => items[below(items.length)];
  const oneIn = (count) => below(count) === 0;
  const some = (most, make) => Array.from({ length: below(most + 1) }, make);
  const joined = (most, parts) => some(most, () => pick(parts)).join('');
  const anyBytes = (most) => some(most, () => String.fromCharCode(below(256))).join('');

  /** Now and then an argument is of the wrong type, or the last ones are missing. */
  function call(name, ...args) {
    const given = oneIn(25) ? args.slice(0, below(args.length)) : args;
    return `${name}(${given.map((arg) => (oneIn(40) ? pick(WRONG) : arg)).join(', ')})`;
  }

  function damaged(text, makePiece) {
    const at = below(text.length + 1);
    return oneIn(6) ? text.slice(0, at) : text.slice(0, at) + (oneIn(3) ? '' : makePiece()) + text.slice(at + below(2));
  }

  const size = () =>
    pick([
      () => pick(EDGES),
      () => `${below(100_000)} / ${2 ** below(12)}`,
      () => `${below(1000)}.${below(1000)}`,
      () => `${below(1e9)}${below(1e9)}e${below(30) - 29}`,
      () => `${pick(words('1 5 25 9.5 99.5 999999.5 99999999999999.5'))}e${below(12) - 8}`,
      () => `2^${below(62)} + ${below(3)}`,
    ])();
  const inRange = () => (oneIn(3) ? `-(${size()})` : size());
  const number = () => (oneIn(12) ? pick(OUT_OF_RANGE) : inRange());
  const anyFloat = () => (oneIn(5) ? `${below(1e9)}e${below(640) - 335}` : inRange());
  const position = () => (oneIn(20) ? pick(OUT_OF_RANGE) : below(17) - 7);
  const subject = () => quote(joined(14, SUBJECT_PARTS));

  function patternText(depth) {
    const item = () => {
      if (oneIn(9)) return pick(PATTERN_ODDITIES);
      return depth > 0 && oneIn(4) ? `(${patternText(depth - 1)})` : pick(PATTERN_ATOMS) + pick([...'**+-?', '', '']);
    };
    return some(3, item).join('');
  }
  const pattern = () => quote(`${oneIn(6) ? '^' : ''}${patternText(2)}${oneIn(6) ? '$' : ''}`);
  /** Long enough that it is compiled in pieces, with choices on both sides of a cut. */
  const longPattern = () => quote(patternText(1) + pick(['#?', '#-', '#*']).repeat(24 + below(44)) + patternText(2));

  function formatCase() {
    const letters = some(3, () => pick([...'ddisssffggeEGxXuocq', ...(oneIn(10) ? 'aFn%l\0' : '')]));
    const count = () => pick(['', '', below(10), below(25), ...(oneIn(20) ? [99, 100] : [])]);
    const flags = () => joined(oneIn(30) ? 7 : 2, [...'-+ #0']);
    const directive = (letter) =>
      `${pick(['', '|', '%%'])}%${oneIn(3) ? '' : flags() + count() + (oneIn(2) ? `.${count()}` : '')}${letter}`;
    const argument = (letter) => {
      if ('sq'.includes(letter)) return oneIn(8) ? `(${subject()}):rep(15)` : pick([subject(), quote(anyBytes(6))]);
      if ('fgeEG'.includes(letter)) return oneIn(20) ? pick(['1/0', '-1/0', '0/0', '-(0/0)']) : anyFloat();
      return number();
    };
    return call('string.format', quote(letters.map(directive).join('')), ...letters.map(argument));
  }

  /** With `mayBeRefused`, it may hold what an encoder refuses. */
  function value(depth, mayBeRefused) {
    const child = () => value(depth - 1, mayBeRefused);
    const scalars = [
      inRange,
      mayBeRefused ? number : anyFloat,
      subject,
      () => quote(anyBytes(5)),
      () => pick(['true', 'false', 'cjson.null', '{}', `('s'):rep(${pick([31, 32, 255, 256, 300])})`]),
      ...(mayBeRefused && oneIn(8) ? [() => pick(['type', '1/0', '{[true] = 1}', '{[{}] = 1}'])] : []),
    ];
    const key = () => pick([subject(), quote(pick([...'abc'])), below(4) - 3.5, -below(3)]);
    const tables = [
      () => `{${some(oneIn(10) ? 18 : 4, child).join(', ')}}`,
      () => `{${some(11, () => `[${key()}] = ${child()}`).join(', ')}}`,
      () => `{[${1 + below(14)}] = ${child()}}`,
      () => `{${child()}, nil, ${child()}${pick(['', ', n = 3'])}}`,
    ];
    return pick(depth > 0 && !oneIn(3) ? tables : scalars)();
  }

  function jsonText(depth) {
    const space = () => (oneIn(6) ? pick([' ', '\n\t', '\r']) : '');
    const string = () => `"${joined(3, JSON_STRING_PARTS)}"`;
    const child = () => space() + jsonText(depth - 1) + space();
    if (depth === 0 || oneIn(4)) return oneIn(2) ? string() : pick(JSON_SCALARS);
    if (oneIn(2)) return `[${some(4, child).join(',')}]`;
    return `{${some(oneIn(8) ? 12 : 4, () => `${space()}${string()}${space()}:${child()}`).join(',')}}`;
  }
  const json = () => quote(oneIn(2) ? jsonText(3) : damaged(jsonText(2), () => pick(JSON_DAMAGE)));

  function messageText(depth) {
    const bytes = (...codes) => String.fromCharCode(...codes);
    const filler = (count) => Array.from({ length: count }, () => bytes(pick([0, 0, 255, 128, below(256)]))).join('');
    const count = below(4);
    const header = (short, long) =>
      pick([bytes(short | count), bytes(long, 0, count), bytes(long + 1, 0, 0, 0, count)]);
    const children = (total) => Array.from({ length: total }, () => messageText(depth - 1)).join('');
    const width = below(4);
    const scalars = [
      () => bytes(pick([below(4), below(128), 0xe0 + below(32), 0xc0, 0xc2, 0xc3])),
      () => bytes(pick([0xcc, 0xd0]) + width) + filler(1 << width),
      () => bytes(0xca + (width & 1)) + filler(4 << (width & 1)),
      () => (oneIn(4) ? bytes(0xd9, count) : header(0xa0, 0xda)) + pick([...'ab']).repeat(count),
    ];
    const tables = [() => header(0x90, 0xdc) + children(count), () => header(0x80, 0xde) + children(count * 2)];
    return pick(depth > 0 && oneIn(2) ? tables : scalars)();
  }
  function message() {
    const text = some(3, () => messageText(3)).join('');
    return quote(oneIn(3) ? damaged(text, () => anyBytes(2)) : text);
  }

  function structCase() {
    const options = some(5, () => pick(oneIn(25) ? STRUCT_FAULTS : oneIn(3) ? STRUCT_OTHERS : STRUCT_FIELDS));
    const format = quote(options.join(''));
    const fields = options.filter((option) => STRUCT_FIELDS.includes(option));
    const packed = call('struct.pack', format, ...fields.map((field) => (/[sc]/.test(field) ? subject() : number())));
    const data = quote(some(40, () => String.fromCharCode(pick([0, 1, 2, 50, 255]))).join(''));
    return pick([
      packed,
      `struct.unpack(${format}, ${packed})`,
      call('struct.unpack', format, data, ...some(1, () => below(7) - 1)),
      call('struct.size', format),
    ]);
  }

  function jsonSettingCase() {
    const flag = () => pick(['true', 'false', "'on'", "'off'", "'null'", 'nil']);
    const [name, ...args] = pick([
      ['encode_sparse_array', flag(), below(5) - 1, below(14) - 1],
      ['encode_number_precision', below(16)],
      [pick(['encode_max_depth', 'decode_max_depth']), below(4)],
      [pick(['encode_invalid_numbers', 'decode_invalid_numbers', 'encode_keep_buffer']), flag()],
    ]);
    if (oneIn(4)) return call(`cjson.new().${name}`, ...args, ...some(oneIn(5) ? 1 : 0, flag));
    const module = `with('${name}', ${args.join(', ')})`;
    return name.startsWith('decode') ? `${module}.decode(${json()})` : `${module}.encode(${value(3, true)})`;
  }

  const small = () => `${below(2001) - 1000} / ${pick([1, 8, 100, 1000])}`;
  const special = () => (oneIn(6) ? pick(['1/0', '-1/0', '0/0', '-(0/0)', '0', '1', '-1']) : anyFloat());

  const kinds = {
    patterns: [
      () => call('string.find', subject(), pattern(), ...some(1, position)),
      () => call('string.find', subject(), quote(joined(2, SUBJECT_PARTS)), position(), pick(['true', 'false'])),
      () => call('string.match', subject(), pattern(), ...some(1, position)),
      () => call('string.gsub', subject(), longPattern(), pick(TEMPLATES)),
      () => `all(${call(pick(['string.gmatch', 'string.gfind']), subject(), pattern())})`,
      () => call('string.gsub', subject(), pattern(), pick(TEMPLATES), ...some(1, () => below(5) - 1)),
      () => call(`(${subject()}):gsub`, pattern(), pick(LOOKUPS)),
    ],
    format: [formatCase],
    strings: [
      () => call(`string.${pick(['sub', 'byte'])}`, subject(), ...some(2, position)),
      () => call(`string.${pick(['upper', 'lower', 'reverse', 'len'])}`, quote(anyBytes(12))),
      () => call('string.rep', subject(), oneIn(5) ? pick(words('1/0 0/0 2^32+2 2^63 -1e300')) : below(5) - 1),
      () => call('string.char', ...some(4, () => (oneIn(9) ? number() : below(270) - 5))),
      () => `tostring(${anyFloat()}), '' .. ${anyFloat()}`,
      () => call('tonumber', quote(joined(1, [' ', '\n']) + joined(4, NUMBER_PARTS) + joined(1, [' ', '\0']))),
    ],
    math: [
      () => call(`math.${pick(words('floor ceil abs sqrt modf frexp deg rad'))}`, special()),
      () => call(`math.${pick(['min', 'max'])}`, ...some(3, special)),
      () => call(`math.${pick(['fmod', 'mod'])}`, special(), special()),
      () => call('math.ldexp', special(), oneIn(9) ? number() : below(2400) - 1200),
      () => `math.pow(${pick([2, 10, -3, 0.5])}, ${below(45) - 22})`,
      // Never two NaNs of opposite signs: which one comes out depends on the C compiler and on the emulator.
      () => `(${special()}) % (${special().replace('-(0/0)', '1/0').replace('0/0', '0')}), (${small()}) % (${small()})`,
      () => `-(${special()}), (${special()}) ${pick([...'+-*/'])} (${inRange()})`,
      () => `math.${pick(words('log log10 asin acos sin cos tan sqrt'))}(${pick(words('-1/0 1/0 0/0 -(0/0)'))})`,
      () =>
        `math.${pick(words('log log10 asin acos'))}(-2), (${pick(words('-2 0/0 -(0/0)'))}) ^ ${pick(words('0 0.5 3 4 -1'))}`,
      // Only the last bit of these may differ.
      () => `('%.9g'):format(${call(`math.${pick(words('pow atan2'))}`, size(), `${below(40) - 20} / 4`)})`,
      () => `('%.9g'):format(math.${pick(words('exp sin cos tan atan sinh cosh tanh'))}(${small()}))`,
      () => `('%.9g'):format(math.${pick(words('log log10 asin acos'))}(${below(1001)} / 1000))`,
      () =>
        `math.randomseed(${number()}), math.random(), ${call('math.random', ...some(3, () => (oneIn(5) ? number() : below(2e6) - 1000)))}`,
    ],
    positions: [
      () => call('select', position(), 1, 2, 3),
      () => `unpack({1, 2, 3}, ${position()}, ${position()})`,
      () => call('table.concat', '{1, 2, 3}', "'-'", position(), pick([2, position()])),
      () => call('table.remove', '{1, 2, 3}', position()),
      () => call('string.gsub', subject(), "'.'", "'x'", position()),
      () => call('tonumber', "'11'", pick([number(), 2])),
      () => call('struct.unpack', "'b'", "'abc'", position()),
    ],
    bit: [
      () => call(`bit.${pick(words('tobit bnot bswap tohex'))}`, anyFloat()),
      () => call(`bit.${pick(words('band bor bxor'))}`, ...some(4, number)),
      () => call(`bit.${pick(words('lshift rshift arshift rol ror tohex'))}`, number(), below(80) - 40),
    ],
    cjson: [
      () => call('cjson.encode', value(3, true)),
      () => `cjson.decode(cjson.encode(${value(2, false)}))`,
      () => call('cjson.decode', json()),
      () => call('cjson.decode', quote(joined(4, NUMBER_PARTS))),
      () => `cjson.encode({${pick(['', '1, 2, '])}[${pick(words('2^31 1700000000000 2^64 1/0'))}] = 1})`,
      jsonSettingCase,
    ],
    cmsgpack: [
      () => call('cmsgpack.pack', ...some(3, () => value(3, true))),
      () => `cmsgpack.unpack(cmsgpack.pack(${value(2, false)}))`,
      () => call('cmsgpack.unpack', message()),
      () => call('cmsgpack.unpack_one', message(), below(6) - 1),
      () => call('cmsgpack.unpack_limit', message(), below(5) - 1, below(4)),
    ],
    struct: [structCase],
  };
  return new Map(Object.entries(kinds).map(([kind, makers]) => [kind, () => pick(makers)()]));
}
