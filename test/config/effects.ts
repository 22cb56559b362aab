import { test } from 'vitest';

/** A test that the settings, separated by spaces, change what the server does. settings.test.ts looks for these calls. */
export const effectOf = (names, check) => test(`the effect of ${names}`, check);

export const onlyWithWideLoopback = ({ skip }) =>
  skip(process.platform !== 'linux', 'only Linux answers on all of 127.0.0.0/8');
