import type { Client } from '../../engine/client.js';
import { error } from '../../protocol/reply.js';
import { LARGEST_ID, type StreamId } from '../../store/types/stream/id.js';
import type { StreamNode } from '../../store/types/stream/node.js';
import type { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { type ArgumentCursor, integerArg } from '../kit/arguments.js';
import { isReferencePolicy, type ReferencePolicy, References } from './references.js';
import { idArg } from './shared.js';

const DEFAULT_LIMIT_NODES = 100;
const FALLBACK_LIMIT = 10_000;
const LARGEST_DEFAULT_LIMIT = 1_000_000;
const NOT_GIVEN = -1;

function lengthArg(arg: Bytes, option: string): number {
  const length = integerArg(arg);
  if (length < 0) throw error(`The ${option} argument must be >= 0.`);
  return length;
}

/** The trimming options of XADD and XTRIM. */
export class Trimming {
  /** With `~`, only whole nodes go. */
  isApproximate = false;
  private maxLength = NOT_GIVEN;
  private minId: StreamId | undefined = undefined;
  private thresholdPosition = NOT_GIVEN;
  /** The most entries to remove, or 0 for any number. */
  private limit = NOT_GIVEN;
  private policy: ReferencePolicy | undefined = undefined;
  private policyPosition = NOT_GIVEN;
  /** Set by `apply`, under a policy that looks at each entry. */
  private references: References | undefined = undefined;

  get isAsked(): boolean {
    return this.thresholdPosition !== NOT_GIVEN;
  }

  /** Reads the rest of the option that `keyword` starts. Gives false if it is none of ours. */
  read(client: Client, keyword: string, cursor: ArgumentCursor): boolean {
    if (this.policy === undefined && isReferencePolicy(keyword) && client.knows('referencePolicies')) {
      this.policy = keyword;
      this.policyPosition = cursor.position - 1;
      return true;
    }
    if (cursor.remaining === 0) return false;
    if (keyword === 'limit') this.limit = lengthArg(cursor.next(), 'LIMIT');
    else if (keyword === 'maxlen') this.maxLength = lengthArg(this.readThreshold(cursor), 'MAXLEN');
    else if (keyword === 'minid') this.minId = idArg(this.readThreshold(cursor));
    else return false;
    return true;
  }

  /** Checks the options against each other, once all are read. */
  settle(client: Client, isRequired: boolean): void {
    if (this.limit > 0 && !this.isAsked) {
      throw error('syntax error, LIMIT cannot be used without specifying a trimming strategy');
    }
    if (isRequired && !this.isAsked) throw error('syntax error, XTRIM must be called with a trimming strategy');
    // A logged command is exact, and still has the LIMIT that it was first sent with.
    if (client.isTrusted) this.limit = 0;
    else if (this.limit === NOT_GIVEN) this.limit = this.isApproximate ? defaultLimit(client) : 0;
    else if (!this.isApproximate) throw error('syntax error, LIMIT cannot be used without the special ~ option');
  }

  /** Gives the number of entries removed. */
  apply(stream: StreamValue): number {
    const sizeBefore = stream.size;
    if (this.policy !== undefined && this.policy !== 'keepref') this.references = new References(stream, this.policy);
    for (let node = stream.nodes.first; node !== undefined; node = stream.nodeAfter(node)) {
      if (stream.size <= this.maxLength) break;
      if (this.limit > 0 && sizeBefore - stream.size + node.liveCount > this.limit) break;
      const isCovered = this.coversNode(stream, node);
      if (this.references !== undefined || !(isCovered || this.isApproximate)) this.trimInside(stream, node);
      if (!isCovered) break;
      if (this.references === undefined || node.liveCount === 0) stream.deleteNode(node);
    }
    return sizeBefore - stream.size;
  }

  /**
   * Logs the command, and may change `args` for that. Nodes may differ elsewhere, so `~` becomes the exact threshold
   * that it came to. A policy, which older servers lack, stays only if it has kept an entry.
   */
  log(client: Client, args: Bytes[], stream: StreamValue): void {
    const { references, thresholdPosition: at } = this;
    const hasMark = args[at - 1] === '~' || args[at - 1] === '=';
    if (this.isApproximate) args[at - 1] = '=';
    if (references !== undefined) {
      args[hasMark ? at - 2 : at - 1] = 'MAXLEN';
      args[at] = `${stream.size}`;
      references.log(client, args[1]);
    } else if (this.isApproximate) {
      args[at] = (this.minId === undefined ? stream.size : (stream.nodes.first?.id ?? LARGEST_ID)).toString();
    }
    if (this.policy !== undefined && !references?.hasSpared) args.splice(this.policyPosition, 1);
    client.propagate(args);
  }

  private readThreshold(cursor: ArgumentCursor): Bytes {
    if (this.isAsked) throw error('syntax error, MAXLEN and MINID options at the same time are not compatible');
    if (cursor.remaining >= 2 && !cursor.accept('=')) this.isApproximate = cursor.accept('~');
    this.thresholdPosition = cursor.position;
    return cursor.next();
  }

  private coversNode(stream: StreamValue, { lastId, liveCount }: StreamNode): boolean {
    if (this.minId === undefined) return stream.size - liveCount >= this.maxLength;
    return lastId.isBefore(this.minId);
  }

  private trimInside(stream: StreamValue, node: StreamNode): void {
    const { minId } = this;
    for (const cursor = node.cursor(); cursor.next(); ) {
      if (cursor.isDeleted) continue;
      if (minId === undefined ? stream.size <= this.maxLength : !cursor.isBefore(minId)) return;
      if (this.references?.letGo(cursor.id) !== false) stream.erase(node, cursor);
    }
  }
}

function defaultLimit(client: Client): number {
  const limit = DEFAULT_LIMIT_NODES * client.engine.settings['stream-node-max-entries'];
  return limit > 0 ? Math.min(limit, LARGEST_DEFAULT_LIMIT) : FALLBACK_LIMIT;
}
