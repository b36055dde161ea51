import type { FileWrite, RunRequest } from '../../run/api.ts';
import { followRun, liveKey } from '../../run/follow.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { cancelRun, submitRun } from '../../run/orchestrator.ts';
import { whyWaiting } from '../../run/probing.ts';
import { RunStore } from '../../run/storage/run-store.ts';
import { RunKey } from '../../run/storage/seal.ts';
import { localWorkspace } from '../../run/workspace.ts';
import { connectStack } from '../aws/client.ts';
import type { Backend, BackendChoice, Watcher } from '../backend.ts';
import { catalogStore } from '../catalogs.ts';
import { writeArchive } from './archive.ts';
import { ownTimeZone, travellingEnvironment } from './environment.ts';
import { type Home, homeOf, recordHome, welcome, welcomeLater } from './homecoming.ts';
import { withNotices } from './notices.ts';
import { collectBundle } from './pack.ts';
import { publishRuntime } from './runtimes.ts';

export async function openStackBackend(name: string, env: BackendChoice['env']): Promise<Backend> {
  const stack = await connectStack(name, env);
  const { ports, retentionDays, stackKey } = stack;
  const catalogs = catalogStore(ports, stackKey, true);
  const startedBy = { kind: 'user', name: stack.identity } as const;
  const runStore = (id: string) => new RunStore(ports, id, retentionDays);
  /** The runs that this process started. A short one may be over, and its key deleted, before it is followed. */
  const started = new Map<string, { readonly home: Home; readonly key: RunKey }>();

  /** Uploads the project, and gives the request to submit. */
  async function pack(request: RunRequest, warn?: (message: string) => void): Promise<RunRequest> {
    const conditions = { refusesPrompts: request.refusesPrompts, hasPythonLayer: stack.hasPythonLayer, warn };
    const collected = await collectBundle(request.program, ports.secrets, conditions);
    const { name: bundle, bytes, runtimes } = writeArchive(collected);
    // Written even if it is there, since the bucket counts its age from the last write.
    const uploaded = ports.blobs.put(bundle, bytes);
    await Promise.all([uploaded, ...Array.from(runtimes, ([blob, packed]) => publishRuntime(ports, blob, packed))]);
    const program = { ...request.program, env: travellingEnvironment(request.program.env) };
    return { ...request, bundle, program, timeZone: ownTimeZone() };
  }

  async function leaveHome(id: string, home: Home, key: RunKey): Promise<void> {
    started.set(id, { home, key });
    await recordHome(runStore(id), home);
  }

  async function collect(id: string, writes: readonly FileWrite[], onEvent: Watcher['onEvent']): Promise<void> {
    const { home } = started.get(id) ?? {};
    if (home) return welcome(runStore(id), home, writes, stackKey);
    const message = await welcomeLater(runStore(id), { cwd: process.cwd(), env, stack: name }, writes, stackKey);
    if (message) onEvent({ kind: 'warning', message });
  }

  async function watch(id: string, { onEvent, signal, isLive }: Watcher): Promise<void> {
    async function follow(onSign: () => void): Promise<readonly FileWrite[]> {
      const key = started.get(id)?.key ?? (await liveKey(ports, id));
      for await (const event of followRun(ports, id, { signal, key, isLive })) {
        onSign();
        onEvent(event);
        if (event.kind === 'end') return event.writes;
      }
      return [];
    }
    try {
      const warn = (message: string) => onEvent({ kind: 'warning', message });
      const writes = await withNotices(() => whyWaiting(ports, id), warn, follow);
      if (writes.length > 0) await collect(id, writes, onEvent);
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
  }

  return {
    stack: name,
    account: stack.account,
    ports,
    catalogs,
    retentionDays,
    async load(options, warn) {
      const cloud = ports.secrets;
      const preview = await frontEndOf(options).preview?.({ cloud, warn });
      return preview?.program ?? localWorkspace(options, { cloud, catalogs }).loadProgram(warn);
    },
    async run(id, draft, watcher) {
      const home = homeOf(draft.program);
      const warn = (message: string) => watcher.onEvent({ kind: 'warning', message });
      const request = await pack({ startedBy, ...draft, refusesPrompts: watcher.prompt !== undefined }, warn);
      const key = new RunKey();
      await Promise.all([submitRun(ports, id, request, retentionDays, key), leaveHome(id, home, key)]);
      await withNotices(stack.whyNotStarted, warn, () => stack.start(id));
      await watch(id, watcher);
    },
    async fire(trigger, event) {
      const home = homeOf(trigger.request.program);
      const request = await pack({ ...trigger.request, startedBy });
      const key = new RunKey();
      const firing = await stack.fire({ ...trigger, request, runKey: key.bytes }, event);
      if (firing.run) await leaveHome(firing.run, home, key);
      return firing;
    },
    resume: watch,
    isInterrupted: async () => false,
    cancel: (id) => cancelRun(ports, id, retentionDays),
    close: stack.close,
  };
}
