export interface Pitfall {
  readonly title: string;
  readonly fix: string;
}

/** What the doctor looks for, worst first. */
export const PITFALLS = {
  'half-applied-transaction': {
    title: 'Transactions that failed halfway and kept their other writes',
    fix: 'Check types and values before MULTI, or end with EXEC ATOMIC, which undoes everything on an error.',
  },
  'half-applied-script': {
    title: 'Scripts that failed after a write and kept it',
    fix: 'Make every check before the first write, or start the script with "#!lua flags=atomic".',
  },
  'overlapping-watch': {
    title:
      "Transactions that ran unguarded, since another caller's EXEC or UNWATCH on the same connection ended their watch",
    fix: 'Give each WATCH loop a connection of its own, as transact from atomis/client does, or use a script.',
  },
  'watch-without-multi': {
    title: 'Writes to a watched key with no MULTI, which the watch does not guard',
    fix: 'Put the writes between MULTI and EXEC. A plain pipeline is not a transaction.',
  },
  'watch-inside-multi': {
    title: 'WATCH after MULTI, where it guards nothing',
    fix: 'Send WATCH first, then read, then MULTI.',
  },
  'stale-watch': {
    title: 'Transactions aborted by a watch that an earlier caller left on the connection',
    fix: 'Send UNWATCH on every way out that skips EXEC, before the connection goes back to its pool.',
  },
  'exec-without-multi': {
    title: 'EXEC without MULTI, which means that the commands before it ran one by one',
    fix: 'Keep WATCH, MULTI and EXEC on one connection that nobody else uses meanwhile.',
  },
  'hot-key': {
    title: 'Keys with the most WATCH conflicts',
    fix: 'Move the check and the write into a script, which never has to retry.',
  },
  'undeclared-key': {
    title: 'Scripts that use keys they were not given in KEYS',
    fix: 'Pass every key in KEYS. A cluster routes a script by those alone.',
  },
  'cross-slot': {
    title: 'Transactions and scripts that would be CROSSSLOT on a cluster',
    fix: 'Give keys that are used together one hash tag, as in {order:7}:items and {order:7}:total.',
  },
  'lost-fraction': {
    title: 'Scripts that return a fraction, which the reply cuts off',
    fix: 'Return tostring(number), or count in whole units such as cents.',
  },
  'lost-array-tail': {
    title: 'Scripts that return an array with a nil in it, where the reply ends',
    fix: 'Use false in place of nil.',
  },
  'literal-variants': {
    title: 'Scripts that differ only in their literals',
    fix: 'Pass values in KEYS and ARGV, so that one cached script serves every call.',
  },
  'slow-script': {
    title: 'Scripts that kept every other client waiting',
    fix: 'Do a bounded batch of the work in each call.',
  },
} as const satisfies Record<string, Pitfall>;

export type FindingKind = keyof typeof PITFALLS;
