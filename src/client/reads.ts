// What may be sent through `conn`. The list is of reads, so that a command that is not known here is refused.
import { reasonOf } from '../support/async.js';
import { checkCommandAllowed } from './checks.js';

const words = (text: string): string[] => text.trim().split(/\s+/);
const family = (prefix: string, names: string): string[] => words(names).map((name) => prefix + name);

/** Commands that change no data and nothing that outlasts the transaction. A subcommand follows a `|`. */
const READS = new Set([
  ...words(`
    watch ping echo time info role lastsave lolwut command dbsize keys scan clusterscan randomkey
    exists type touch dump digest ttl pttl expiretime pexpiretime sort_ro eval_ro evalsha_ro fcall_ro
    get mget getrange substr strlen lcs getbit bitcount bitpos bitfield_ro bitrangeintarray pfcount
    hget hmget hgetall hkeys hvals hlen hstrlen hexists hrandfield hscan httl hpttl hexpiretime hpexpiretime
    lindex llen lpos lrange
    scard smembers sismember smismember srandmember sscan sdiff sinter sunion sdiffcard sintercard sunioncard
    sttl spttl sexpiretime spexpiretime
    zcard zcount zlexcount zscore zmscore zrank zrevrank zrandmember zscan zdiff zinter zintercard zunion
    zrange zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore
    geodist geohash geopos geosearch georadius_ro georadiusbymember_ro
    xlen xrange xrevrange xread xpending xinfo object pubsub
    arcount arget argetrange argrep arinfo arlastitems arlen armget arnext arop arscan
    vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vsim
    acl|whoami atomis|why config|get memory|usage function|list script|exists script|load`),
  ...family('client|', 'id info getname list'),
  ...family('cluster|', 'info keyslot countkeysinslot getkeysinslot myid nodes shards slots'),
  ...family('json.', 'get mget type strlen arrlen arrindex objkeys objlen resp debug'),
  ...family('ft.', '_list search aggregate hybrid cursor explain explaincli profile info aliaslist tagvals'),
  ...family('ft.', 'spellcheck sugget suglen dictdump syndump'),
  ...family('ts.', 'get mget range revrange mrange mrevrange nrange nrevrange read info queryindex querylabels'),
  ...family('bf.', 'exists mexists card info scandump'),
  ...family('cf.', 'exists mexists count info scandump'),
  ...family('cms.', 'query info'),
  ...family('topk.', 'query count list info'),
  ...family('tdigest.', 'min max quantile cdf rank revrank byrank byrevrank trimmed_mean info'),
]);

/** These only read, unless one of the arguments after the key matches. */
const WRITING_OPTIONS = new Map([
  ['sort', /^store$/i],
  ['georadius', /^store(dist)?$/i],
  ['georadiusbymember', /^store(dist)?$/i],
  ['bitfield', /^(set|incrby)$/i],
  ['getex', /^/],
]);

/** Only the server can tell whether a script writes. In these forms, it stops one that tries. */
const READ_ONLY_FORMS = new Map(words('eval evalsha fcall').map((name) => [name, `${name}_ro`]));
const SCRIPT_TRIED_TO_WRITE = /Write commands are not allowed from read-only scripts|with write flag using \*_ro/;

const WHY_NOT = 'a write through conn would be unguarded, and repeated on every run of the callback';

export const readOnlyFormOf = (command: string): string | undefined => READ_ONLY_FORMS.get(command.toLowerCase());

export function checkIsRead(command: string, args: readonly unknown[]): void {
  const name = command.toLowerCase();
  if (READS.has(name) || READ_ONLY_FORMS.has(name) || READS.has(`${name}|${String(args[0]).toLowerCase()}`)) return;
  const writingOption = WRITING_OPTIONS.get(name);
  if (writingOption && !args.slice(1).some((arg) => writingOption.test(String(arg)))) return;
  checkCommandAllowed(name);
  throw new TypeError(
    `${name.toUpperCase()} cannot be sent through conn, since it is not known to only read, and ${WHY_NOT}. ` +
      'Queue it on multi, the second argument of the callback. If it does only read, call it from a script',
  );
}

/** For the failure of a script that was sent in its read-only form. */
export function explainScriptFailure<Failure>(error: Failure): Failure | TypeError {
  if (!SCRIPT_TRIED_TO_WRITE.test(reasonOf(error))) return error;
  return new TypeError(
    `A script that may write cannot be run through conn, since ${WHY_NOT}. ` +
      'Queue it on multi, the second argument of the callback. If it does only read, give it the no-writes flag',
    { cause: error },
  );
}

export function rethrowScriptFailure(error: unknown): never {
  throw explainScriptFailure(error);
}
