import type { Row } from '../support/compare.js';
import type { Options } from '../support/servers.js';
import { measureFamilies } from './scale.js';
import { collection, type Family } from './scale-families.js';

const SIZES = [10, 1_000_000];
const FAR_MS = 4_102_444_800_000;

const needing = (probe: string, family: Family): Family => ({ ...family, sizes: SIZES, probe: probe.split(' ') });

const strings = (probe: string, lines: (middle: number) => string): Family =>
  needing(
    probe,
    collection((index) => ['SET', `k${index}`, 1], lines),
  );

const FAMILIES: Record<string, Family> = {
  'fields that expire': needing(
    'HGETDEL none FIELDS 1 f',
    collection(
      (index) => ['HSETEX', 'h', 'PXAT', FAR_MS + index, 'FIELDS', 1, `f${index}`, index],
      (middle) => `HGET h f${middle}
      HINCRBY h f${middle} 1
      HEXPIRE h 9000 FIELDS 1 f${middle}
      HTTL h FIELDS 1 f${middle}
      HPERSIST h FIELDS 1 f1; HPEXPIREAT h ${FAR_MS} FIELDS 1 f1
      HGETEX h EX 9000 FIELDS 1 f${middle}
      HSETEX h EX 9000 FIELDS 1 f${middle} 1
      HGETDEL h FIELDS 1 f2; HSETEX h FNX EX 9000 FIELDS 1 f2 1
      HSCAN h 0 NOVALUES`,
    ),
  ),
  'hashes with such a field': needing(
    'HGETDEL none FIELDS 1 f',
    collection(
      (index) => ['HSETEX', `h${index}`, 'PXAT', FAR_MS + index, 'FIELDS', 1, 'f', index],
      (middle) => `HPEXPIRE h${middle} 9000000 FIELDS 1 f; HPEXPIREAT h${middle} ${FAR_MS} FIELDS 1 f
      DEL h1; HSETEX h1 EX 9000 FIELDS 1 f 1`,
    ),
  ),
  'SET IFEQ': strings('SET none 1 IFEQ 1', (middle) => `SET k${middle} 1 IFEQ 1`),
  MSETEX: strings('MSETEX 1 none 1 XX', (middle) => `MSETEX 2 k1 1 k${middle} 1 EX 9000`),
  'DELEX and DIGEST': strings(
    'DIGEST none',
    (middle) => `DELEX k${middle} IFEQ 1; SET k${middle} 1
      DIGEST k${middle}`,
  ),
  INCREX: strings('INCREX none UBOUND 0', (middle) => `INCREX k${middle} UBOUND 100 SATURATE EX 9000 ENX`),
};

/** Hash field expiry and the conditional string commands, beside the peers that have them. */
export const fields = (options: Options): Promise<Row[]> => measureFamilies(options, FAMILIES);
