import type { Handler } from '../../engine/command.js';
import { REPLICATION } from '../../engine/replication.js';
import { OK } from '../../protocol/reply.js';

export const debugReplicate: Handler = ({ engine }, args) => {
  REPLICATION.of(engine).inject(args.slice(2));
  return OK;
};

export const debugChangeReplicationId: Handler = ({ engine }) => {
  REPLICATION.of(engine).changeId();
  return OK;
};
