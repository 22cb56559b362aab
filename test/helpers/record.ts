// Records what a real server answers to the steps in the named files of test/cases. A file's folder names the server.
import { writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { CASES_DIR, caseFiles, compatOfFile, readCases } from './cases.js';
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

const files = process.argv.slice(2).map((path) => relative(CASES_DIR, path));
if (files.length === 0 || files.some((file) => !caseFiles().includes(file))) {
  console.error(`Give the paths of one or more files in test/cases: ${caseFiles().join(', ')}`);
  process.exit(2);
}

for (const file of files) {
  const redis = await startReference([], { compat: compatOfFile(file) });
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
