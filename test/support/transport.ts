import { existsSync, readFileSync } from 'node:fs';
import type {
  BecomeSettings,
  ConnectionSettings,
  JournalRecord,
  RunningCommand,
  TaskAccess,
  TransportOptions,
} from '../../shared/transport/api.ts';
import { createTransport } from '../../shared/transport/transport.ts';

export const localSettings: ConnectionSettings = {
  kind: 'local',
  host: 'localhost',
  sshArguments: [],
  hostKeyChecking: true,
  timeoutSeconds: 10,
};

/** A journal book in memory. `durable` is what a successor would find. */
export function memoryBook(known: ReadonlyMap<string, JournalRecord> = new Map()) {
  const records = new Map(known);
  const durable = new Map(known);
  const scramble = (bytes: Uint8Array) => Buffer.from(Uint8Array.from(bytes, (byte) => byte ^ 0xa5));
  return {
    records,
    durable,
    find: (id: string) => records.get(id),
    remember: (id: string, record: JournalRecord) => void records.set(id, record),
    async flush() {
      for (const [id, record] of records) durable.set(id, record);
    },
    seal: scramble,
    unseal: scramble,
  };
}

export function taskAccess(overrides: Partial<TaskAccess> = {}): TaskAccess {
  const signal = new AbortController().signal;
  return {
    inventoryHost: 'h',
    occurrence: 't1',
    recovering: false,
    epoch: 1,
    journals: memoryBook(),
    signal,
    ...overrides,
  };
}

export function testTransport(overrides: Partial<TransportOptions> = {}) {
  return createTransport({
    env: process.env as Record<string, string>,
    readFile: (path) => (existsSync(path) ? readFileSync(path) : undefined),
    warn() {},
    ...overrides,
  });
}

export interface TargetChoices {
  readonly become?: BecomeSettings;
  readonly environment?: ReadonlyMap<string, string>;
  readonly transport?: Partial<TransportOptions>;
}

/** A target with a transport of its own. `close` removes its journals. */
export function openTarget(connection: ConnectionSettings, choices: TargetChoices = {}) {
  const { become, environment = new Map() } = choices;
  const transport = testTransport(choices.transport);
  const journals = memoryBook();
  const running: RunningCommand[] = [];
  const watch = (command: RunningCommand) => {
    running.push(command);
    return () => running.pop();
  };
  const session = transport.session(taskAccess({ journals, watch }));
  async function close() {
    await transport.removeJournals([...journals.records.values()]);
    await transport.close();
  }
  return { target: session.target({ connection, become, environment }), session, running, close };
}
