import type { Command } from '../../engine/command.js';
import type { Compat } from '../../engine/compat.js';
import { fieldMap, map, type Reply } from '../../protocol/reply.js';
import { type Argument, fullVersion, parseArguments } from './argument-notation.js';
import { statusSet, subcommandsOf } from './command-info.js';
import { SIGNATURES, VALKEY_SIGNATURES } from './signatures.js';
import { summaryOf } from './summaries.js';

interface Signature {
  readonly group: string;
  readonly since: string;
  readonly deprecatedSince: string | undefined;
  readonly notation: string;
  /** Whether its releases are Valkey's. */
  readonly isOwn: boolean;
}

/** The last release that Redis and Valkey share. */
const FORK_VERSION = '7.2';
const INTERNAL_COMMANDS = ['debug', 'pfdebug', 'pfselftest', 'replconf', 'restore-asking'];

const signaturesByProduct = new Map<Compat['product'], Map<string, Signature>>();

function readSignatures(product: Compat['product']): Map<string, Signature> {
  const signatures = new Map<string, Signature>();
  const read = (text: string, group: string | undefined): void => {
    for (const line of text.trim().split(/\n(?! )/)) {
      const [, name, since, deprecatedSince, notation] = /^(\S+) ([\d.]+)(?:-([\d.]+))?(.*)$/s.exec(line)!;
      const isOwn = group === undefined;
      signatures.set(name, { group: group ?? signatures.get(name)!.group, since, deprecatedSince, notation, isOwn });
    }
  };
  for (const [group, text] of Object.entries(SIGNATURES)) read(text, group);
  if (product === 'valkey') read(VALKEY_SIGNATURES, undefined);
  return signatures;
}

/** Undefined for Atomis's own commands. */
export function signatureOf({ product }: Compat, { name }: Command): Signature | undefined {
  if (!signaturesByProduct.has(product)) signaturesByProduct.set(product, readSignatures(product));
  return signaturesByProduct.get(product)!.get(name);
}

const isAfter = (version: string, other: string): boolean => Number.parseFloat(version) > Number.parseFloat(other);

function describeArguments(all: readonly Argument[], newest: string, hasDisplayText: boolean): Reply[] {
  return all
    .filter(({ since }) => since === undefined || !isAfter(since, newest))
    .map(({ name, type, displayText, keySpecIndex, token, since, flags, children }) =>
      fieldMap({
        name: hasDisplayText ? name : (displayText ?? name),
        type,
        ...(hasDisplayText && displayText !== undefined && { display_text: displayText }),
        ...(keySpecIndex !== undefined && { key_spec_index: keySpecIndex }),
        ...(token !== undefined && { token }),
        ...(since !== undefined && { since }),
        ...(flags.length > 0 && { flags: statusSet(flags) }),
        ...(children !== undefined && { arguments: describeArguments(children, newest, hasDisplayText) }),
      }),
    );
}

function docsOf(compat: Compat, command: Command): Reply {
  const { group = 'server', since, deprecatedSince, notation = '', isOwn } = signatureOf(compat, command) ?? {};
  const newest = compat.product === 'valkey' && !isOwn ? FORK_VERSION : compat.version;
  const described = describeArguments(parseArguments(notation), newest, compat.has('redis-7.2'));
  const subcommands = subcommandsOf(command);
  // Valkey 9 took its deprecations back.
  const isDeprecated = deprecatedSince !== undefined && !isAfter(deprecatedSince, newest) && !compat.has('valkey-9');
  return fieldMap({
    summary: summaryOf(command),
    ...(since !== undefined && { since: fullVersion(since) }),
    group,
    ...(INTERNAL_COMMANDS.includes(command.name) && { doc_flags: statusSet(['syscmd']) }),
    ...(isDeprecated && { doc_flags: statusSet(['deprecated']), deprecated_since: fullVersion(deprecatedSince) }),
    ...(described.length > 0 && { arguments: described }),
    ...(subcommands.length > 0 && { subcommands: docsByName(compat, subcommands) }),
  });
}

export const docsByName = (compat: Compat, commands: readonly Command[]): Reply =>
  map(commands.flatMap((command) => [command.name, docsOf(compat, command)]));
