import { parseArgs } from 'node:util';
import { DEFAULT_RELEASE } from '../config/releases.js';
import { checkLua, type Problem } from '../lua-tools/check.js';
import { readInput, releaseNamed } from './input-file.js';
import { EXIT_FINDING, UsageError } from './subcommand.js';

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function printProblem(file: string, { line, severity, message, rule, fix }: Problem): void {
  console.log(`${file}:${line}: ${severity}: ${message} [${rule}]\n  ${fix}`);
}

export async function check(argv: string[]): Promise<number> {
  const { values, positionals: files } = parseArgs({
    args: argv,
    allowPositionals: true,
    options: { json: { type: 'boolean' }, compat: { type: 'string' } },
  });
  if (files.length === 0) throw new UsageError('Give the Lua files to check.');
  const compat = releaseNamed(values.compat ?? DEFAULT_RELEASE);
  const problems = files.flatMap((file) => checkLua(readInput(file), compat).map((problem) => ({ file, ...problem })));
  const errorCount = problems.filter(({ severity }) => severity === 'error').length;
  if (values.json) console.log(JSON.stringify(problems, undefined, 2));
  else {
    for (const problem of problems) printProblem(problem.file, problem);
    const warnings = counted(problems.length - errorCount, 'warning');
    console.log(`${counted(errorCount, 'error')} and ${warnings} in ${counted(files.length, 'file')}`);
  }
  return errorCount > 0 ? EXIT_FINDING : 0;
}
