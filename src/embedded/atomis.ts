import { defaultSettings } from '../engine/config/settings.js';
import { Instance } from '../server/instance.js';
import type { Endpoint, ListenOptions } from '../server/listeners.js';
import { nodePlatform } from '../server/node-platform.js';

export class Atomis {
  private constructor(private readonly instance: Instance) {}

  static async open(): Promise<Atomis> {
    return new Atomis(
      await Instance.open(
        nodePlatform(() => {}),
        defaultSettings(),
      ),
    );
  }

  listen(options: ListenOptions = {}): Promise<Endpoint> {
    return this.instance.listeners.listen(options);
  }

  close(): Promise<void> {
    return this.instance.close();
  }
}
