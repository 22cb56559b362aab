import { LibraryError, type LuaState, type LuaValue } from '../native.js';
import { markAsArray } from './json-array-mark.js';
import { END, type JsonScanner } from './json-scanner.js';
import type { JsonSettings } from './json-settings.js';
import { CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, OPEN_BRACE, OPEN_BRACKET, QUOTE } from './json-syntax.js';
import { type ShapeTree, TableBuilder } from './table-builder.js';
import { MOST_STACK_SLOTS, type Task } from './task.js';

export class JsonDecoder implements Task {
  result: LuaValue = undefined;
  private builder: TableBuilder | undefined = undefined;

  constructor(
    private readonly vm: LuaState,
    private readonly scanner: JsonScanner,
    private readonly shapes: ShapeTree,
    private readonly settings: JsonSettings,
  ) {}

  /** Each round starts where a value is due. */
  advance(): boolean {
    const { vm, scanner } = this;
    do {
      const code = scanner.peek();
      const isOpening = code === OPEN_BRACE || code === OPEN_BRACKET;
      const value = isOpening ? this.open(code === OPEN_BRACKET) : scanner.readScalar(code, 'value');
      if (value !== undefined && this.place(value)) return true;
    } while (--vm.fuel >= 0);
    return false;
  }

  /** Starts an array or object, and gives it at once if it is empty. */
  private open(isList: boolean): LuaValue {
    const { scanner, builder: parent } = this;
    scanner.at++;
    const slots = parent === undefined ? 2 : parent.slots + (parent.isList ? 1 : 2);
    const builder = new TableBuilder(parent, this.shapes, isList, slots);
    if (builder.depth > this.settings.decodeMaxDepth || slots + (isList ? 1 : 2) > MOST_STACK_SLOTS) {
      throw new LibraryError(`Found too many nested data structures (${builder.depth}) at character ${scanner.at}`);
    }
    if (scanner.skip(isList ? CLOSE_BRACKET : CLOSE_BRACE)) return this.close(builder);
    this.builder = builder;
    if (!isList) this.readKey(builder);
    return undefined;
  }

  /** Adds a value to its container, and closes every container that ends there. True if the text has ended. */
  private place(first: LuaValue): boolean {
    const { scanner } = this;
    let value = first;
    for (let { builder } = this; builder !== undefined; builder = builder.parent) {
      builder.add(value);
      if (scanner.skip(COMMA)) {
        this.builder = builder;
        if (!builder.isList) this.readKey(builder);
        return false;
      }
      if (!scanner.skip(builder.isList ? CLOSE_BRACKET : CLOSE_BRACE)) {
        throw scanner.unexpected(builder.isList ? 'comma or array end' : 'comma or object end');
      }
      value = this.close(builder);
    }
    if (scanner.peek() !== END) throw scanner.unexpected('the end');
    this.result = value;
    return true;
  }

  private close(builder: TableBuilder): LuaValue {
    const table = builder.finish();
    if (builder.isList && this.settings.marksDecodedArrays) markAsArray(table);
    return table;
  }

  private readKey(builder: TableBuilder): void {
    const { scanner } = this;
    if (scanner.peek() !== QUOTE) throw scanner.unexpected('object key string');
    const start = scanner.at + 1;
    const end = scanner.endOfPlainRun(start);
    if (scanner.codeAt(end) === QUOTE) {
      builder.setKeyFrom(scanner.text, start, end);
      scanner.at = end + 1;
    } else builder.setKey(scanner.readString('object key string'));
    if (!scanner.skip(COLON)) throw scanner.unexpected('colon');
  }
}
