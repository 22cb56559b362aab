import { constants } from 'node:os';
import { basename, dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';

export const systemError = (code) =>
  Object.assign(new Error(`${code}: simulated`), { code, errno: -constants.errno[code] });

const resized = (content, size) => Buffer.concat([content], size);

function applied(content, { position, bytes, size }) {
  if (bytes === undefined) return resized(content, size);
  const result = resized(content, Math.max(content.length, position + bytes.length));
  bytes.copy(result, position);
  return result;
}

const newFile = (content = Buffer.alloc(0)) => ({
  cached: content,
  durable: content,
  unsynced: [],
});

const FOLDER = { isFolder: true };

/**
 * A disk in memory that promises no more than POSIX does. A failed sync forgets what it should have stored, as Linux
 * does, and a failed write stores half of its bytes.
 */
export class SimulatedDisk {
  /** Called before each change, with its kind and path. It may throw, or give a promise to wait for. */
  onOperation = () => {};
  operationCount = 0;
  openFileCount = 0;
  #names = new Map([['/', FOLDER]]);
  #durableNames = new Map(this.#names);
  /** Each is a list of `[path, node or undefined]` that reaches the disk whole or not at all. */
  #unsyncedRenames = [];
  #locked = new Set();

  /** `files` maps paths to contents. */
  constructor(files = {}) {
    for (const [path, content] of Object.entries(files)) this.put(path, content);
  }

  put(path, content) {
    this.#plant(path, newFile(Buffer.from(content, 'latin1')));
  }

  /** Every file, as a running process sees it. */
  get files() {
    const files = [...this.#names].filter(([, node]) => node !== FOLDER);
    return Object.fromEntries(files.map(([path, node]) => [path, node.cached.toString('latin1')]));
  }

  /** What a power cut would leave now. `survives` decides on each thing that was not synced. */
  afterPowerCut(survives = () => false) {
    const names = new Map(this.#durableNames);
    for (const change of this.#unsyncedRenames) if (survives()) rebind(names, change);
    const image = new SimulatedDisk();
    const isReachable = (path) => path === '/' || (names.has(path) && isReachable(dirname(path)));
    for (const [path, node] of names) {
      if (isReachable(path)) image.#plant(path, node === FOLDER ? node : newFile(survivingContent(node, survives)));
    }
    return image;
  }

  inspect(path) {
    const node = this.#names.get(path);
    return node && { size: node.cached?.length ?? 0, isFolder: node === FOLDER };
  }

  list(folder) {
    return [...this.#names.keys()].filter((path) => dirname(path) === folder).map((path) => basename(path));
  }

  openToRead(path) {
    const content = this.#find(path).cached;
    return { size: content.length, read: (target, position) => content.copy(target, 0, position), close() {} };
  }

  async openToWrite(path, mode) {
    await this.#begin('open', path);
    this.#find(dirname(path));
    if (mode === 'create' && !this.#names.has(path)) this.#rebind([[path, newFile()]]);
    const node = this.#find(path);
    const change = (step) => {
      node.cached = applied(node.cached, step);
      node.unsynced.push(step);
    };
    if (mode === 'create') change({ size: 0 });
    let isOpen = true;
    this.openFileCount++;
    const writeNow = (chunks, position) => {
      if (!isOpen) throw systemError('EBADF');
      const bytes = Buffer.concat(chunks);
      try {
        this.#count('write', path);
      } catch (thrown) {
        change({ position, bytes: bytes.subarray(0, bytes.length >> 1) });
        throw thrown;
      }
      change({ position, bytes });
    };
    return {
      writeNow,
      write: (chunk, position) => nextTurn().then(() => writeNow([chunk], position)),
      truncate: (size) => this.#begin('truncate', path).then(() => change({ size })),
      sync: async () => {
        const count = node.unsynced.length;
        try {
          await this.#begin('sync', path);
          node.durable = node.unsynced.slice(0, count).reduce(applied, node.durable);
        } finally {
          node.unsynced.splice(0, count);
        }
      },
      close: async () => {
        await nextTurn();
        if (isOpen) this.openFileCount--;
        isOpen = false;
      },
    };
  }

  async makeFolder(path) {
    await this.#begin('mkdir', path);
    this.#rebind([[path, FOLDER]]);
  }

  async syncFolder(path) {
    const changes = this.#unsyncedRenames.filter(([[changed]]) => dirname(changed) === path);
    await this.#begin('sync-folder', path);
    for (const change of changes) if (this.#unsyncedRenames.includes(change)) rebind(this.#durableNames, change);
    this.#unsyncedRenames = this.#unsyncedRenames.filter((change) => !changes.includes(change));
  }

  async rename(from, to) {
    await this.#begin('rename', to);
    this.#find(from);
    const moved = [...this.#names].filter(([path]) => path === from || path.startsWith(`${from}/`));
    this.#rebind(moved.flatMap(([path, node]) => [[path], [to + path.slice(from.length), node]]));
  }

  async remove(path) {
    await this.#begin('remove', path);
    this.#rebind([[path]]);
  }

  async lock(folder) {
    if (this.#locked.has(folder)) return undefined;
    this.#locked.add(folder);
    return async () => void this.#locked.delete(folder);
  }

  #plant(path, node) {
    if (!this.#names.has(dirname(path))) this.#plant(dirname(path), FOLDER);
    this.#names.set(path, node);
    this.#durableNames.set(path, node);
  }

  #find(path) {
    if (!this.#names.has(path)) throw systemError('ENOENT');
    return this.#names.get(path);
  }

  #rebind(change) {
    rebind(this.#names, change);
    this.#unsyncedRenames.push(change);
  }

  #count(kind, path) {
    this.operationCount++;
    return this.onOperation(kind, path);
  }

  async #begin(kind, path) {
    await nextTurn();
    await this.#count(kind, path);
  }
}

function rebind(names, change) {
  for (const [path, node] of change) {
    if (node === undefined) names.delete(path);
    else names.set(path, node);
  }
}

/** Writes reach the disk in order. The one that is cut short may leave zeros in place of its second half. */
function survivingContent({ durable, unsynced }, survives) {
  let content = durable;
  for (const step of unsynced) {
    if (survives()) content = applied(content, step);
    else if (step.bytes === undefined || !survives()) return content;
    else {
      const torn = applied(content, { ...step, bytes: step.bytes.subarray(0, step.bytes.length >> 1) });
      return survives() ? resized(torn, Math.max(torn.length, step.position + step.bytes.length)) : torn;
    }
  }
  return content;
}
