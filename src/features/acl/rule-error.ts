import type { Bytes } from '../../support/bytes.js';

/** Why an ACL rule cannot be applied. The message never quotes the rule, which may hold a password. */
export class RuleError extends Error {}

export const BAD_SYNTAX = 'Syntax error';
export const UNKNOWN_NAME = 'Unknown command or category name in ACL';

/** Such text could not be written to an ACL file and read back. */
export const hasSeparator = (text: Bytes): boolean => /[ \t-\r\0]/.test(text);
