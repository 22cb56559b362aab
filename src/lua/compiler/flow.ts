import type { Statement } from '../syntax/ast.js';
import { isAlwaysTrue } from '../syntax/layout.js';

/** Whether a run can get to the end of the block. Coverage must not ask for a line that none can reach. */
export function canComplete(block: readonly Statement[]): boolean {
  const last = block.at(-1);
  switch (last?.kind) {
    case 'return':
    case 'break':
      return false;
    case 'call':
      return last.method !== undefined || last.callee.kind !== 'global' || last.callee.name !== 'error';
    case 'do':
    case 'if':
      return blocksOf(last).some(canComplete);
    case 'while':
      return !isAlwaysTrue(last.condition) || canBreak(last.body);
    default:
      return true;
  }
}

function canBreak(block: readonly Statement[]): boolean {
  return block.some((statement) => statement.kind === 'break' || blocksOf(statement).some(canBreak));
}

/** The blocks of a statement that is no loop. */
function blocksOf(statement: Statement): Statement[][] {
  if (statement.kind === 'do') return [statement.body];
  return statement.kind === 'if' ? [...statement.clauses.map(({ body }) => body), statement.otherwise] : [];
}
