import { renameSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { renamePatiently, renamePatientlySync } from '../../../src/node/persistence/rename.js';

vi.mock('node:fs');
vi.mock('node:fs/promises');
afterEach(() => vi.restoreAllMocks());

describe.each([
  ['renamePatiently', renamePatiently, rename],
  ['renamePatientlySync', renamePatientlySync, renameSync],
])('%s', (_, patiently, system) => {
  test.each([
    ['win32', 'EPERM', 'renamed', 3],
    ['win32', 'ENOENT', 'ENOENT', 1],
    ['linux', 'EPERM', 'EPERM', 1],
  ])('on %s, after %s twice: %s', async (platform, code, outcome, attempts) => {
    vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
    const fail = () => {
      throw Object.assign(new Error(code), { code });
    };
    system.mockReset().mockImplementationOnce(fail).mockImplementationOnce(fail);
    const attempt = async () => (await patiently('a', 'b')) ?? 'renamed';
    expect(await attempt().catch(({ message }) => message)).toBe(outcome);
    expect(system).toHaveBeenCalledTimes(attempts);
  });
});
