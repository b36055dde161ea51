import { hostname } from 'node:os';
import type { ProgramOptions } from '../../engine/api.ts';
import { abortRun, clearHosts } from '../../run/abort.ts';
import type { Platform, Workspace } from '../../run/api.ts';
import { runSlice } from '../../run/executor.ts';
import { followRun, liveKey } from '../../run/follow.ts';
import { cancelRun, startRun, submitRun } from '../../run/orchestrator.ts';
import { isHeld, type LeaseState, readLeases } from '../../run/storage/lease.ts';
import { RunStore } from '../../run/storage/run-store.ts';
import { readKey, readSubmission } from '../../run/storage/submission.ts';
import { localWorkspace } from '../../run/workspace.ts';
import { localUser } from '../../transport/local.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { ec2Service } from '../aws/ec2.ts';
import type { Backend, BackendChoice, Watcher } from '../backend.ts';
import { embeddedCatalogs, embeddedKey } from '../catalogs.ts';
import { LoadedFiles, refuseChangedFiles } from './loaded-files.ts';
import { type EmbeddedPorts, openEmbeddedPorts } from './ports.ts';

const retentionDays = 30;
const onlySlice = 0;
/** A run takes its lease only once its inventory is resolved. */
const preparingMilliseconds = 60_000;

function isDead({ holder }: LeaseState): boolean {
  if (holder?.machine !== hostname()) return false;
  try {
    process.kill(holder.pid, 0);
    return false;
  } catch {
    return true;
  }
}

const userName = (env: BackendChoice['env']): string =>
  env.SUDO_USER ?? env.USER ?? env.LOGNAME ?? localUser() ?? `uid ${process.getuid?.()}`;

/** A project may be loaded before its run. Both must share one workspace, which notes the secrets and plugins that it finds. */
class OpenProject {
  readonly files = new LoadedFiles();
  /** Filled in once the run has a watcher. */
  readonly transport: { askPassphrase?: Watcher['askPassphrase'] } = {};
  private workspace: Workspace | undefined;

  open(ports: EmbeddedPorts, program: ProgramOptions): Workspace {
    this.workspace ??= localWorkspace(program, {
      cloud: ports.secrets,
      catalogs: embeddedCatalogs(ports),
      ec2: ec2Service(program.env),
      onLoad: this.files.onLoad,
      transport: this.transport,
    });
    return this.workspace;
  }
}

/** All hosts are one slice, which this process works on at once. So the queue has nothing to deliver. */
function embeddedPlatform(
  ports: EmbeddedPorts,
  { onEvent, prompt, askPassphrase, callbacks }: Watcher,
  project = new OpenProject(),
): Platform {
  project.transport.askPassphrase = askPassphrase;
  return {
    ...ports,
    queue: { async send() {} },
    hostsPerExecutor: Number.POSITIVE_INFINITY,
    retentionDays,
    maxRunHours: Number.POSITIVE_INFINITY,
    async openWorkspace(_run, { program }) {
      const collectWrites = async () => {
        project.files.acceptRewrites();
        return [];
      };
      return { ...project.open(ports, program), collectWrites };
    },
    lastingKey: embeddedKey(ports),
    onEvent,
    prompt,
    callbacks,
  };
}

export async function openEmbeddedBackend(home: string, env: BackendChoice['env']): Promise<Backend> {
  const ports = await openEmbeddedPorts(home, retentionDays);
  const catalogs = embeddedCatalogs(ports);
  const programs = new WeakMap<ProgramOptions, OpenProject>();

  async function isRunning(id: string): Promise<boolean> {
    const run = new RunStore(ports, id);
    return (await readLeases(run, [onlySlice])).some((lease) => isHeld(run, lease) && !isDead(lease));
  }

  async function drive(id: string, watcher: Watcher, project = new OpenProject()): Promise<void> {
    const run = new RunStore(ports, id, retentionDays);
    const key = await readKey(run);
    if (key) project.files.keepIn(run, key);
    const platform = embeddedPlatform(ports, watcher, project);
    await startRun(platform, id);
    const message = { kind: 'slice', run: id, slice: onlySlice } as const;
    await runSlice(platform, message, { signal: watcher.signal, isAbandoned: isDead });
    await project.files.untilSaved();
  }

  return {
    stack: undefined,
    ports,
    catalogs,
    retentionDays,
    load(options, warn) {
      const project = new OpenProject();
      programs.set(options, project);
      return project.open(ports, options).loadProgram(warn);
    },
    async run(id, draft, watcher) {
      await submitRun(ports, id, { startedBy: { kind: 'user', name: userName(env) }, ...draft }, retentionDays);
      await drive(id, watcher, programs.get(draft.program));
    },
    async fire(trigger, event) {
      const { fire } = await import('../../triggers/fire.ts');
      // One store serves all of a user's projects.
      const scope = `${trigger.request.program.cwd}#${trigger.scope}`;
      return (await fire(embeddedPlatform(ports, { onEvent() {} }), { ...trigger, scope }, event)).firing;
    },
    async resume(id, watcher) {
      if (await isRunning(id)) {
        throw new DroverError(`Run ${id} is still going on in another process.`, {
          remedy: `Follow it with "drover watch ${id}".`,
        });
      }
      const run = new RunStore(ports, id);
      const submission = await readSubmission(run);
      if (submission) await refuseChangedFiles(run, submission.key);
      const key = await liveKey(ports, id);
      for await (const event of followRun(ports, id, { wait: false, key })) watcher.onEvent(event);
      await drive(id, watcher);
    },
    async isInterrupted({ id, startedAt }) {
      const [lease] = await readLeases(new RunStore(ports, id), [onlySlice]);
      return lease?.epoch ? !(await isRunning(id)) : ports.clock.now() - startedAt > preparingMilliseconds;
    },
    async cancel(id) {
      await cancelRun(ports, id, retentionDays);
      // With no process to see the signal, nothing may be started just to end the run.
      if (await isRunning(id)) return;
      const run = new RunStore(ports, id, retentionDays);
      const platform = embeddedPlatform(ports, { onEvent() {} });
      await clearHosts(platform, run, onlySlice);
      await abortRun(platform, run, 'it was cancelled while it was not running.', 'cancelled');
    },
    close: () => ports.close(),
  };
}
