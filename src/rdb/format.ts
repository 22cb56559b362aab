/** Each version by what it brought. Redis and Valkey share those up to 11, and neither reads the other's later ones. */
export const VERSION = {
  /** Redis 7.0 and every later Redis or Valkey load it. */
  base: 10,
  activeTimes: 11,
  fieldExpiry: 12,
  producers: 13,
  releasedEntries: 14,
  /** With field expiry in a form of its own. */
  valkey: 80,
} as const;

export const NEWEST_REDIS_VERSION: number = VERSION.releasedEntries;

export const isReadableVersion = (version: number): boolean =>
  version <= NEWEST_REDIS_VERSION || version === VERSION.valkey;

/** The first nine bytes of a file. */
export const headerOf = (version: number): string =>
  version === VERSION.valkey ? `VALKEY0${version}` : `REDIS00${version}`;

export const HEADER_BYTES = 9;
export const HEADER_PATTERN: RegExp = /^(REDIS(?=\d{4})|VALKEY(?=\d{3}))(\d+)$/;
export const CHECKSUM_BYTES = 8;

/** The first byte of a record that is not a key. */
export const OPCODE = {
  /** In Redis, what a module has attached to the next key. In Valkey, slots that a cluster node is importing. */
  extension: 243,
  slotInfo: 244,
  library: 245,
  prereleaseFunction: 246,
  moduleData: 247,
  idleSeconds: 248,
  frequency: 249,
  aux: 250,
  sizeHint: 251,
  expiryMs: 252,
  expirySeconds: 253,
  selectDb: 254,
  end: 255,
} as const;

/** The first byte of a key's record, or of a DUMP payload. */
export const TYPE = {
  string: 0,
  list: 1,
  set: 2,
  zsetWithTextScores: 3,
  hash: 4,
  zset: 5,
  prereleaseModule: 6,
  module: 7,
  hashZipmap: 9,
  listZiplist: 10,
  setIntset: 11,
  zsetZiplist: 12,
  hashZiplist: 13,
  listOfZiplists: 14,
  stream1: 15,
  hashListpack: 16,
  zsetListpack: 17,
  listOfListpacks: 18,
  stream2: 19,
  setListpack: 20,
  stream3: 21,
  // From 22 to 25 are the hashes of field-expiry.ts.
  stream4: 26,
  stream5: 27,
  array: 28,
} as const;

/** The first byte of a length, or of a string that is not stored as a length and its bytes. */
export const PREFIX = {
  length14: 0x40,
  length32: 0x80,
  length64: 0x81,
  int8: 0xc0,
  int16: 0xc1,
  int32: 0xc2,
  lzf: 0xc3,
} as const;

/**
 * - `checksum`: the checksum is wrong or missing. `version`: the format is newer than any that can be read.
 * - `unsupported`: sound data that Atomis cannot hold. `malformed`: anything else.
 */
export type RdbFault = 'checksum' | 'version' | 'unsupported' | 'malformed';

export class RdbError extends Error {
  constructor(
    readonly fault: RdbFault,
    message: string,
  ) {
    super(message);
  }
}

export const malformed = (message: string): RdbError => new RdbError('malformed', message);

/** Thrown for a collection with nothing in it, which RESTORE refuses and a file's load skips. */
export class EmptyValueError extends RdbError {
  constructor(type: string) {
    super('malformed', `a ${type} is empty`);
  }
}
