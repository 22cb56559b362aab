import { type Bytes, bytesFromText, bytesToText, lowerAscii } from '../support/bytes.js';
import { parseInt64 } from '../support/integers.js';
import { BYTES, checked, type Kind, oneOf, parseSize, reject, TEXT } from './kinds.js';
import { type Release, releaseHas } from './releases.js';

export interface SavePoint {
  readonly seconds: number;
  readonly changes: number;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface OutputLimit {
  /** 0 means no limit. */
  readonly hardBytes: number;
  readonly softBytes: number;
  readonly softSeconds: number;
}

export type OutputLimits = Readonly<Record<'normal' | 'replica' | 'pubsub', OutputLimit>>;

export type ShutdownOption = 'save' | 'nosave' | 'now' | 'force' | 'safe' | 'failover';

const MAX_BIND_ADDRESSES = 16;

const isBlank = (words: readonly Bytes[]): boolean => words.length === 1 && words[0] === '';

/** NaN unless the word is an integer, so that every range check fails. */
const integerOf = (word: Bytes): number => Number(parseInt64(word));

export const BIND_ADDRESSES: Kind<readonly string[]> = {
  isList: true,
  parse(words) {
    if (words.length > MAX_BIND_ADDRESSES) reject('Too many bind addresses specified.');
    return isBlank(words) ? [] : words.map(bytesToText);
  },
  print: (addresses) => bytesFromText(addresses.join(' ')),
};

export const SAVE_POINTS: Kind<readonly SavePoint[]> = {
  isList: true,
  parse(words) {
    const points: SavePoint[] = [];
    for (let at = 0; at < words.length && !isBlank(words); at += 2) {
      const point = { seconds: integerOf(words[at]), changes: integerOf(words[at + 1] ?? '') };
      points.push(point.seconds >= 1 && point.changes >= 0 ? point : reject('Invalid save parameters'));
    }
    return points;
  },
  print: (points) => points.map(({ seconds, changes }) => `${seconds} ${changes}`).join(' '),
};

export const PRIMARY_ADDRESS: Kind<Address | undefined> = {
  isList: true,
  parse(words) {
    if (isBlank(words) || lowerAscii(words.join(' ')) === 'no one') return undefined;
    if (words.length !== 2) reject('wrong number of arguments');
    const port = integerOf(words[1]);
    return port >= 0 && port <= 65_535 ? { host: bytesToText(words[0]), port } : reject('Invalid master port');
  },
  print: (address) => (address ? bytesFromText(`${address.host} ${address.port}`) : ''),
};

export const OUTPUT_LIMITS: Kind<OutputLimits> = {
  isList: true,
  parse(words, current) {
    if (words.length % 4 !== 0) reject('Wrong number of arguments in buffer limit configuration.');
    const limits = { ...current };
    for (let at = 0; at < words.length; at += 4) {
      const name = lowerAscii(words[at]).replace(/^slave$/, 'replica');
      if (!Object.hasOwn(limits, name)) reject('Invalid client class specified in buffer limit configuration.');
      const hardBytes = Number(parseSize(words[at + 1]));
      const softBytes = Number(parseSize(words[at + 2]));
      const softSeconds = integerOf(words[at + 3]);
      if (!(hardBytes >= 0 && softBytes >= 0 && softSeconds >= 0)) {
        reject('Error in hard, soft or soft_seconds setting in buffer limit configuration.');
      }
      limits[name as keyof OutputLimits] = { hardBytes, softBytes, softSeconds };
    }
    return limits;
  },
  print: ({ normal, replica, pubsub }) =>
    Object.entries({ normal, slave: replica, pubsub })
      .map(([name, limit]) => `${name} ${limit.hardBytes} ${limit.softBytes} ${limit.softSeconds}`)
      .join(' '),
};

const EVENTS_OF_A = 'g$lshzxetd';

const LATER_EVENTS = { o: 'redis-8.2', c: 'redis-8.2', a: 'redis-8.8' } as const;

/** Throws if the release lacks one of the letters. */
export function checkKeyspaceEvents(release: Release, letters: string): void {
  const later = Object.entries(LATER_EVENTS).filter(([, since]) => releaseHas(release, since));
  const known = `Ag$lshzxeKEtmdn${later.map(([letter]) => letter).join('')}`;
  const listed = releaseHas(release, 'redis-8.8') ? `${known}STIV` : known;
  if ([...letters].some((letter) => !listed.includes(letter)))
    reject(`Invalid event class character. Use '${listed}'.`);
  if (/[STIV]/.test(letters)) reject('Atomis does not have notifications of subkeys (S, T, I and V)');
}

/** The letters that are switched on, in a fixed order and with `A` spelled out. Others follow, for the check above. */
export const KEYSPACE_EVENTS: Kind<string> = {
  parse([word]) {
    const letters = word.includes('A') ? word + EVENTS_OF_A : word;
    return (
      [...`${EVENTS_OF_A}anocKEm`].filter((letter) => letters.includes(letter)).join('') +
      word.replace(/[Ag$lshzxetdanocKEm]/g, '')
    );
  },
  // Redis does not show `n`, `o` or `c` beside `A`.
  print: (letters) => (letters.startsWith(EVENTS_OF_A) ? `A${letters.replace(/[^KEm]/g, '')}` : letters),
};

export function shutdownMode(...more: ShutdownOption[]): Kind<readonly ShutdownOption[]> {
  const options: ShutdownOption[] = ['save', 'nosave', 'now', 'force', ...more];
  const choice = oneOf('default', ...options);
  return {
    isList: true,
    parse(words) {
      const given = (words.length > 0 ? words : ['']).map((word) => choice.parse([word], 'default'));
      if (given.includes('save') && given.includes('nosave')) {
        reject("shutdown options SAVE and NOSAVE can't be used simultaneously");
      }
      return options.filter((option) => given.includes(option));
    },
    print: (chosen) => chosen.join(' ') || 'default',
  };
}

export const PERCENTILES: Kind<readonly number[]> = {
  isList: true,
  parse: (words) =>
    (isBlank(words) ? [] : words).map((word) => {
      const percentile = Number(word);
      if (Number.isNaN(percentile)) reject('Invalid latency-tracking-info-percentiles parameters');
      if (percentile >= 0 && percentile <= 100) return percentile;
      return reject('latency-tracking-info-percentiles parameters should sit between [0.0,100.0]');
    }),
  print: (percentiles) => percentiles.join(' '),
};

export const OOM_SCORES: Kind<readonly number[]> = {
  isList: true,
  parse(words) {
    if (words.length !== 3) reject('wrong number of arguments');
    const scores = words.map(integerOf);
    if (scores.every((score) => Math.abs(score) <= 2000)) return scores;
    return reject('Invalid oom-score-adj-values, elements must be between -2000 and 2000.');
  },
  print: (scores) => scores.join(' '),
};

export const SIZE_OR_PERCENT: Kind<Bytes> = {
  parse([word]) {
    if (!/^\d+%$/.test(word)) return String(parseSize(word) ?? reject('argument must be a memory or percent value'));
    return Number.parseInt(word, 10) > 100 ? reject('percentage argument must be less or equal to 100') : word;
  },
  print: (value) => value,
};

export const HOST_NAME: Kind<Bytes> = checked(BYTES, (name) => {
  if (name.length >= 256) return 'Hostnames must be less than 256 characters';
  return /^[\w.-]*$/.test(name) && !name.includes('_')
    ? undefined
    : 'Hostnames may only contain alphanumeric characters, hyphens or dots';
});

export const fileName = (setting: string, noun = 'filename'): Kind<string> =>
  checked(TEXT, (name) => {
    if (name === '') return `${setting} can't be empty`;
    return /[/\\]/.test(name) ? `${setting} can't be a path, just a ${noun}` : undefined;
  });
