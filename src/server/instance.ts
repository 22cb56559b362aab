import { createEngine } from '../core/create-engine.js';
import type { Settings } from '../engine/config/settings.js';
import type { Engine } from '../engine/engine.js';
import type { Platform } from '../engine/platform.js';
import { Listeners } from './listeners.js';

/** An engine with its sockets and files: what both the `atomis` command and the embedded API run. */
export class Instance {
  readonly listeners: Listeners;
  private closing: Promise<void> | undefined = undefined;

  private constructor(readonly engine: Engine) {
    this.listeners = new Listeners(engine);
  }

  static async open(platform: Platform, settings: Settings): Promise<Instance> {
    return new Instance(createEngine(platform, settings));
  }

  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private async shutDown(): Promise<void> {
    this.engine.close();
    await this.listeners.close();
  }
}
