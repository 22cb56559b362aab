// Records what real Redis answers to the steps in the named files of test/cases.
import { writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { CASES_DIR, caseFiles, readCases } from './cases.js';
import { startReference } from './processes.js';
import { play } from './transcript.js';

const lines = (items) => `[\n${items.map((item) => `      ${JSON.stringify(item)}`).join(',\n')}\n    ]`;

function format({ steps, ...fields }) {
  const { replies, replies3, ...heading } = fields;
  const entries = [
    ...Object.entries(heading).map(([name, value]) => [name, JSON.stringify(value)]),
    ['steps', lines(steps)],
    ['replies', JSON.stringify(replies)],
    ['replies3', JSON.stringify(replies3)],
  ];
  return `  {\n${entries.map(([name, text]) => `    "${name}": ${text}`).join(',\n')}\n  }`;
}

const files = process.argv.slice(2).map((path) => basename(path));
if (files.length === 0 || files.some((file) => !caseFiles().includes(file))) {
  console.error(`Name one or more files of test/cases: ${caseFiles().join(', ')}`);
  process.exit(2);
}

for (const file of files) {
  const redis = await startReference();
  try {
    const cases = readCases(file);
    for (const recorded of cases) {
      recorded.replies = await play(redis.port, recorded.steps);
      const inResp3 = await play(redis.port, recorded.steps, { protocol: 3 });
      recorded.replies3 = Object.fromEntries(
        [...inResp3.entries()].filter(([at, reply]) => reply !== recorded.replies[at]),
      );
    }
    writeFileSync(CASES_DIR + file, `[\n${cases.map(format).join(',\n')}\n]\n`);
  } finally {
    await redis.stop();
  }
}
