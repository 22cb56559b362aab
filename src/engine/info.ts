import type { Bytes } from '../support/bytes.js';
import type { Engine } from './engine.js';
import { Feature } from './feature.js';

export type InfoSection =
  | 'server'
  | 'clients'
  | 'memory'
  | 'persistence'
  | 'stats'
  | 'replication'
  | 'cpu'
  | 'modules'
  | 'commandstats'
  | 'errorstats'
  | 'latencystats'
  | 'cluster'
  | 'keyspace';

/** A boolean is shown as 1 or 0, and a field that is undefined is left out. */
export type InfoFields = Record<string, Bytes | number | bigint | boolean | undefined>;

const providers = new Feature<[InfoSection, () => InfoFields][]>(() => []);

/** Adds fields to a section of INFO. A field replaces an earlier one of the same name, built-in ones included. */
export function provideInfo(engine: Engine, section: InfoSection, fields: () => InfoFields): void {
  providers.of(engine).push([section, fields]);
}

export function providedInfo(engine: Engine, section: InfoSection): InfoFields {
  const fields: InfoFields = {};
  for (const [name, provide] of providers.of(engine)) if (name === section) Object.assign(fields, provide());
  return fields;
}
