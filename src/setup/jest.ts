import { TestEnvironment } from 'jest-environment-node';
import * as testing from '../testing/index.js';
import { OWN_COPY } from '../testing/own-copy.js';
import { NEEDED_BY_CLIENTS, orderAfterCommands } from './fake-timers.js';
import { openForFile, type SetupOptions, type TestGlobals } from './file-instance.js';
import './global.js';

type Arguments = ConstructorParameters<typeof TestEnvironment>;
type ProjectConfig = Arguments[0]['projectConfig'];

/**
 * Jest's Node environment, with an instance for each test file.
 * @example { "testEnvironment": "atomis/jest" }
 */
export default class AtomisEnvironment extends TestEnvironment {
  private readonly projectConfig: ProjectConfig;
  private closeInstance: (() => Promise<void>) | undefined;

  constructor(...[config, context]: Arguments) {
    super(config, context);
    this.projectConfig = config.projectConfig;
  }

  override async setup(): Promise<void> {
    await super.setup();
    const globals = this.global as unknown as TestGlobals;
    const options = this.projectConfig.testEnvironmentOptions.atomis as SetupOptions | undefined;
    this.closeInstance = await openForFile(globals, options, 'advanceTimers');
    Object.assign(globals.atomis, { [OWN_COPY]: { ...testing } });
    this.spareClients();
    orderAfterCommands(this.fakeTimersModern!, globals);
  }

  override async teardown(): Promise<void> {
    await this.closeInstance?.();
    await super.teardown();
  }

  private spareClients(): void {
    const timers = this.fakeTimersModern!;
    const useFakeTimers = timers.useFakeTimers.bind(timers);
    timers.useFakeTimers = (config) => {
      const { doNotFake } = { ...this.projectConfig.fakeTimers, ...config };
      // An empty list asks for everything to be fake.
      const spared = doNotFake?.length === 0 ? [] : [...(doNotFake ?? []), ...NEEDED_BY_CLIENTS];
      useFakeTimers({ ...config, doNotFake: spared as typeof doNotFake });
    };
  }
}
