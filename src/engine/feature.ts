import type { Engine } from './engine.js';

let featureCount = 0;

/**
 * State that belongs to one instance and is made on first use. It lets a feature live in its own files,
 * above the engine, and cost nothing in an instance that never uses it.
 */
export class Feature<State> {
  private readonly slot = featureCount++;

  constructor(private readonly create: (engine: Engine) => State) {}

  of(engine: Engine): State {
    return this.peek(engine) ?? this.install(engine, this.create(engine));
  }

  peek(engine: Engine): State | undefined {
    return engine.features[this.slot] as State | undefined;
  }

  /** For state that an outer layer supplies, such as files and sockets. */
  install(engine: Engine, state: State): State {
    engine.features[this.slot] = state;
    return state;
  }
}
