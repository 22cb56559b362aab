import { once } from 'node:events';
import { connect } from 'node:net';

/** Arguments are numbers, or strings with one character for each byte. */
export const encodeRequest = (args) =>
  `*${args.length}\r\n${args.map((arg) => `$${String(arg).length}\r\n${arg}\r\n`).join('')}`;

const CHILDREN_PER_COUNT = { '*': 1, '~': 1, '>': 1, '%': 2, '|': 2 };

/** Reads the frame at `start` as `{ type, value, end }`, or gives undefined while it is incomplete. */
export function readFrame(text, start = 0) {
  const lineEnd = text.indexOf('\r\n', start);
  if (lineEnd < 0) return undefined;
  const type = text[start];
  const line = text.slice(start + 1, lineEnd);
  let end = lineEnd + 2;
  const isBlob = type === '$' || type === '=';
  if (!isBlob && !CHILDREN_PER_COUNT[type]) return { type, value: type === '_' ? null : line, end };
  const count = Number(line);
  if (count < 0) return { type, value: null, end };
  if (isBlob) {
    return text.length < end + count + 2
      ? undefined
      : { type, value: text.slice(end, end + count), end: end + count + 2 };
  }
  const value = [];
  while (value.length < count * CHILDREN_PER_COUNT[type]) {
    const child = readFrame(text, end);
    if (!child) return undefined;
    value.push(child);
    end = child.end;
  }
  return type === '|' ? readFrame(text, end) : { type, value, end };
}

function plainValue({ type, value }) {
  if (Array.isArray(value)) return value.map(plainValue);
  if (type === '-') return new Error(value);
  return type === ':' ? Number(value) : value;
}

/** Turns the bytes of one reply into strings, numbers, nulls, arrays and Error objects. */
export const decodeReply = (bytes) => plainValue(readFrame(bytes));

/** A client that shares no code with the server and shows replies as the bytes that were sent. */
export class RawClient {
  #received = '';
  #waiting = [];

  static async connect(port) {
    const socket = connect(port, '127.0.0.1').setNoDelay(true);
    await once(socket, 'connect');
    return new RawClient(socket);
  }

  constructor(socket) {
    this.socket = socket;
    this.isClosed = false;
    socket.setEncoding('latin1');
    socket.on('data', (chunk) => {
      this.#received += chunk;
      this.#deliver();
    });
    // A reset shows up as the close that follows it.
    socket.on('error', () => {});
    this.closed = new Promise((resolve) => socket.once('close', resolve)).then(() => {
      this.isClosed = true;
      this.#deliver();
    });
  }

  #deliver() {
    while (this.#waiting.length > 0) {
      const frame = readFrame(this.#received);
      if (!frame && !this.isClosed) return;
      const { resolve, reject } = this.#waiting.shift();
      if (frame) {
        resolve(this.#received.slice(0, frame.end));
        this.#received = this.#received.slice(frame.end);
      } else reject(new Error('The connection closed before a reply came'));
    }
  }

  write(bytes) {
    this.socket.write(bytes, 'latin1');
  }

  /** The bytes of the next reply or push. */
  next() {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.#deliver();
    });
  }

  /** Sends a command and gives the bytes of its reply. */
  send(...args) {
    this.write(encodeRequest(args));
    return this.next();
  }

  /** Sends a command and gives its decoded reply; an error reply is returned as an Error. */
  async call(...args) {
    return decodeReply(await this.send(...args));
  }

  close() {
    this.socket.destroy();
  }
}
