import { ignore } from '../support/async.js';
import type { Link } from './client.js';

/** The link of a client that has no connection, and whose replies are all returned at once. */
export const DETACHED_LINK: Link = {
  address: '',
  localAddress: '',
  isLocal: true,
  inputBytes: 0,
  outputBytes: 0,
  complete: ignore,
  send: ignore,
  close: ignore,
};
