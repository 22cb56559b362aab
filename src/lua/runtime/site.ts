import type { Bytes } from '../../support/bytes.js';
import type { LuaState } from './state.js';

/** How the source names a value, for error messages: "local 'x'". */
export interface VariableName {
  readonly kind: 'local' | 'global' | 'upvalue' | 'field' | 'method';
  readonly name: Bytes;
}

/** A place in a script where something can fail. Compiled code hands one to each helper, and sets one before each call. */
export class Site {
  /** For a field access: where the key was last found, which is where the next table most likely has it too. */
  slotHint = 0;
  private nativeTwin: Site | undefined = undefined;
  private unnamedTwin: Site | undefined = undefined;

  /**
   * @param subject The callee, the indexed value or the left operand.
   * @param other The right operand, or the global that is being set.
   * @param isNative A library function called from this place is itself calling.
   */
  constructor(
    readonly vm: LuaState,
    readonly chunk: ChunkName,
    readonly line: number,
    readonly subject: VariableName | undefined = undefined,
    readonly other: VariableName | undefined = undefined,
    readonly isNative: boolean = false,
  ) {}

  get insideNative(): Site {
    if (this.isNative) return this;
    this.nativeTwin ??= new Site(this.vm, this.chunk, this.line, undefined, undefined, true);
    return this.nativeTwin;
  }

  /** The same place, for a value that the source does not name. */
  get unnamed(): Site {
    if (this.subject === undefined) return this;
    this.unnamedTwin ??= new Site(this.vm, this.chunk, this.line);
    return this.unnamedTwin;
  }

  /** What goes before a message raised here: "chunk:line: ". */
  get prefix(): Bytes {
    return this.isNative ? '' : `${this.chunk.short}:${this.line}: `;
  }
}

export interface ChunkName {
  /** As given, such as "@user_script". */
  readonly source: Bytes;
  /** As messages show it, such as "user_script". */
  readonly short: Bytes;
  /** The whole of what the embedder was sent, if it is to be known by that. */
  readonly text?: Bytes;
  /** Each function has a copy of the chunk's name, with its own. */
  readonly functionName?: Bytes;
}
