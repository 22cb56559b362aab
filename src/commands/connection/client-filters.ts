// How CLIENT LIST and CLIENT KILL choose connections.

import type { Since } from '../../config/releases.js';
import type { Client } from '../../engine/client.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import { error } from '../../protocol/reply.js';
import { type Bytes, lowerAscii, upperAscii } from '../../support/bytes.js';
import { INT64_MAX, parseInt64 } from '../../support/integers.js';
import { integerArg, isKeyword, rangedIntegerArg } from '../kit/arguments.js';
import { partsOf } from '../kit/parts.js';
import { ageOf, capabilitiesOf, flagsOf, idleSecondsOf, typeOfClient } from './client-info.js';

type ClientFilter = (other: Client) => boolean;

/** `option` is in lower case, with its `not-` if it has one. */
type FilterReader = (client: Client, value: Bytes, option: string) => ClientFilter;

const NEGATION = 'not-';
const NOT_NEGATED = ['skipme', 'maxage', 'idle'];

function typeFilter({ engine }: Client, value: Bytes): ClientFilter {
  const word = lowerAscii(value);
  const type = word === 'slave' ? 'replica' : word === 'primary' && engine.compat.has('valkey-8') ? 'master' : word;
  if (['normal', 'master', 'replica', 'pubsub'].includes(type)) return (other) => typeOfClient(other) === type;
  throw error(`Unknown client type '${excerpt(value, value.length)}'`);
}

const equalTo =
  (fieldOf: (other: Client) => Bytes): FilterReader =>
  (_client, value) =>
  (other) =>
    fieldOf(other) === value;

const atLeast =
  (secondsOf: (other: Client) => number): FilterReader =>
  (_client, value, option) => {
    const seconds = integerArg(value, error(`${option} is not an integer or out of range`));
    if (seconds <= 0) throw error(`${option} should be greater than 0`);
    return (other) => secondsOf(other) >= seconds;
  };

const withLetters =
  (lettersOf: (other: Client) => string, known: RegExp): FilterReader =>
  (_client, value, option) => {
    const [noun, filter] = option.startsWith(NEGATION)
      ? [option.slice(NEGATION.length), upperAscii(option)]
      : [option, 'provided'];
    if (!known.test(value)) throw error(`Unknown ${noun} found in the ${filter} filter: ${excerpt(value)}`);
    const letters = [...new Set(value)];
    return (other) => letters.every((letter) => lettersOf(other).includes(letter));
  };

const FILTERS = new Map<string, [Since, FilterReader]>([
  ['type', ['redis-7.0', typeFilter]],
  ['addr', ['redis-7.0', equalTo(({ link }) => link.address)]],
  ['laddr', ['redis-7.0', equalTo(({ link }) => link.localAddress)]],
  ['user', ['redis-7.0', userFilter]],
  ['skipme', ['redis-7.0', selfFilter]],
  ['maxage', ['redis-7.4 valkey-8', atLeast(ageOf)]],
  ['idle', ['valkey-9', atLeast(idleSecondsOf)]],
  ['name', ['valkey-9', equalTo(({ name }) => name)]],
  ['lib-name', ['valkey-9', equalTo(({ libraryName }) => libraryName)]],
  ['lib-ver', ['valkey-9', equalTo(({ libraryVersion }) => libraryVersion)]],
  ['ip', ['valkey-9', equalTo(({ link }) => link.address.replace(/^\[?(.*?)]?:\d+$/, '$1'))]],
  ['flags', ['valkey-9', withLetters(flagsOf, /^[OSMPxbtRBdcuAUreTIiEN]*$/)]],
  ['capa', ['valkey-9', withLetters(capabilitiesOf, /^r*$/)]],
  ['db', ['valkey-9', databaseFilter]],
]);

function userFilter(client: Client, name: Bytes): ClientFilter {
  if (partsOf(client).access.named(name) === undefined) throw error(`No such user '${name}'`);
  return (other) => other.userName === name;
}

function selfFilter(client: Client, value: Bytes): ClientFilter {
  if (!isKeyword(value, 'yes') && !isKeyword(value, 'no')) throw SYNTAX_ERROR;
  return (other) => other !== client || isKeyword(value, 'no');
}

function databaseFilter({ engine }: Client, value: Bytes, option: string): ClientFilter {
  const [name, last] = [upperAscii(option), engine.settings.databases - 1];
  const index = integerArg(value, error(`${name} is not an integer or out of range`));
  if (index < 0 || index > last) throw error(`${name} number should be between 0 and ${last}`);
  return (other) => other.dbIndex === index;
}

/** The connections that match every option after the subcommand. One that is given twice has its last value. */
export function clientsMatching(client: Client, args: Bytes[], skipsSelf: boolean): Client[] {
  const { compat, clients } = client.engine;
  const filters = new Map([['skipme', selfFilter(client, skipsSelf ? 'yes' : 'no')]]);
  const takesManyIds = compat.has('valkey-8');
  const idsByOption = new Map<string, Set<number>>();
  for (let at = 2; at < args.length; ) {
    const option = lowerAscii(args[at++]);
    const isNegated = option.startsWith(NEGATION) && compat.has('valkey-9');
    const name = isNegated ? option.slice(NEGATION.length) : option;
    if (at === args.length || (isNegated && NOT_NEGATED.includes(name))) throw SYNTAX_ERROR;
    let filter: ClientFilter;
    if (name === 'id') {
      const ids = (takesManyIds && idsByOption.get(option)) || new Set();
      if (!takesManyIds) ids.add(idArg(args[at++]));
      else while (parseInt64(args[at] ?? '') !== undefined) ids.add(idArg(args[at++]));
      idsByOption.set(option, ids);
      filter = (other) => ids.has(other.id);
    } else {
      const [since, read] = FILTERS.get(name) ?? [];
      if (since === undefined || !compat.has(since)) throw SYNTAX_ERROR;
      filter = read!(client, args[at++], option);
    }
    filters.set(option, isNegated ? (other) => !filter(other) : filter);
  }
  const all = [...filters.values()];
  return [...clients.values()].filter((other) => all.every((filter) => filter(other)));
}

const idArg = (arg: Bytes): number => rangedIntegerArg(arg, 1, INT64_MAX, error('client-id should be greater than 0'));
