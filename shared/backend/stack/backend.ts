import type { FileWrite } from '../../run/api.ts';
import { followRun, liveKey } from '../../run/follow.ts';
import { hasTaskFiles } from '../../run/front-ends.ts';
import { cancelRun, submitRun } from '../../run/orchestrator.ts';
import { RunStore } from '../../run/storage/run-store.ts';
import { RunKey } from '../../run/storage/seal.ts';
import { localWorkspace } from '../../run/workspace.ts';
import { connectStack } from '../aws/client.ts';
import type { Backend, BackendChoice, Watcher } from '../backend.ts';
import { type Home, homeOf, recordHome, welcome, welcomeLater } from './homecoming.ts';
import { previewPlaybooks } from './preview.ts';

export async function openStackBackend(name: string, env: BackendChoice['env']): Promise<Backend> {
  const stack = await connectStack(name, env);
  const { ports, catalogs, retentionDays } = stack;

  const runStore = (id: string) => new RunStore(ports, id, retentionDays);
  /** Of the runs that this process started. */
  const homes = new Map<string, Home>();
  /** A short run may be over, and its key deleted, before this process begins to follow it. */
  const keys = new Map<string, RunKey>();

  async function leaveHome(id: string, home: Home): Promise<void> {
    homes.set(id, home);
    await recordHome(runStore(id), home);
  }

  async function collect(id: string, writes: readonly FileWrite[], onEvent: Watcher['onEvent']): Promise<void> {
    const home = homes.get(id);
    if (home) return welcome(runStore(id), home, writes, stack.bringHome);
    const message = await welcomeLater(runStore(id), { cwd: process.cwd(), env, stack: name }, writes, stack.bringHome);
    if (message) onEvent({ kind: 'warning', message });
  }

  async function watch(id: string, { onEvent, signal }: Watcher): Promise<void> {
    try {
      const key = keys.get(id) ?? (await liveKey(ports, id));
      for await (const event of followRun(ports, id, { signal, key })) {
        onEvent(event);
        if (event.kind === 'end' && event.writes.length > 0) await collect(id, event.writes, onEvent);
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
  }

  return {
    stack: name,
    ports,
    catalogs,
    retentionDays,
    async load(options, warn) {
      const cloud = ports.secrets;
      if (hasTaskFiles(options)) return (await previewPlaybooks(options, { cloud, warn })).program;
      return localWorkspace(options, { cloud, catalogs }).loadProgram(warn);
    },
    async run(id, draft, watcher) {
      const home = homeOf(draft.program);
      const refusesPrompts = watcher.prompt !== undefined;
      const request = await stack.pack({ startedBy: { kind: 'user', name: stack.identity }, ...draft, refusesPrompts });
      const key = new RunKey();
      keys.set(id, key);
      await Promise.all([submitRun(ports, id, request, retentionDays, key), leaveHome(id, home)]);
      await stack.start(id);
      await watch(id, watcher);
    },
    async fire(trigger, event) {
      const home = homeOf(trigger.request.program);
      const request = await stack.pack({ ...trigger.request, startedBy: { kind: 'user', name: stack.identity } });
      const key = new RunKey();
      const firing = await stack.fire({ ...trigger, request, runKey: key.bytes }, event);
      if (!firing.run) return firing;
      keys.set(firing.run, key);
      await leaveHome(firing.run, home);
      return firing;
    },
    resume: watch,
    isInterrupted: async () => false,
    cancel: (id) => cancelRun(ports, id, retentionDays),
    close: stack.close,
  };
}
