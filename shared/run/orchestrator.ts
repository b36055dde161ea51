import { Denied, DroverError, describeError, ExitCode } from '../utilities/diagnostic.ts';
import type { Platform, RunEvent, RunRecord, RunRequest, Subject } from './api.ts';
import { decide, showEvents } from './decide.ts';
import type { Preparation } from './decision.ts';
import { finishRun, sealRun } from './finish.ts';
import { fromRanges } from './flow/ranges.ts';
import { frontEndOf, playbookFolders } from './front-ends.ts';
import { readRun } from './history.ts';
import { selectHosts } from './planning.ts';
import { World } from './state/world.ts';
import { latestDecision, publishDecision } from './storage/decisions.ts';
import { packPart } from './storage/records.ts';
import { RunStore, type StoragePorts, signalDelayMilliseconds } from './storage/run-store.ts';
import type { RunKey } from './storage/seal.ts';
import { readSubmission, type Submission, submit } from './storage/submission.ts';
import { scheduleSweep } from './sweeper.ts';
import { refuseExecHosts } from './unusable-hosts.ts';
import { wake } from './wake.ts';

type Warn = (message: string) => void;

/** Stores a request for `startRun`. Of several with one id, the first stands. */
export const submitRun = (
  ports: StoragePorts,
  id: string,
  request: RunRequest,
  retentionDays: number,
  key?: RunKey,
): Promise<void> => submit(new RunStore(ports, id, retentionDays), request, key);

function foldersOf({ program, calledFrom }: RunRequest): string[] {
  const { cwd } = program;
  // A playbook above the current folder may be shared by several, such as staging/ and prod/.
  const own = playbookFolders(program).filter((folder) => !`${cwd}/`.startsWith(`${folder}/`));
  return [...new Set([cwd, calledFrom ?? cwd, ...own])];
}

function subjectOf({ program }: RunRequest): Subject | undefined {
  const { wantedState: source } = frontEndOf(program);
  const { inventory, runTags, skipTags } = program.settings;
  const parts = [runTags.join(), skipTags.join(), program.startAtTask ?? ''];
  // In a list of hosts, each name is an address.
  const sources = inventory.map((written) => (written.includes(',') ? 'a list of hosts' : written));
  return source === undefined
    ? undefined
    : { source, inventory: sources.join(), selection: parts.some(Boolean) ? parts.join(';') : '' };
}

/** Other keys are Drover's own, or the stray words of a value that lacked its quotes. */
const extraVariableNames = ({ program }: RunRequest): string[] =>
  [...program.extraVars.keys()]
    .map(String)
    .filter((name) => /^(?!_raw_params$|drover_(event|arguments)$)[a-z_]\w*$/i.test(name));

async function listRun(platform: Platform, run: RunStore, request: RunRequest): Promise<RunRecord> {
  const { title, startedBy, invocation, revision, program } = request;
  const record = {
    id: run.id,
    title,
    startedBy,
    invocation,
    folders: foldersOf(request),
    subject: subjectOf(request),
    revision,
    extraVariables: extraVariableNames(request),
    startedAt: platform.clock.now(),
    checkMode: program.settings.checkMode,
  };
  const isFirst = await run.create(run.listing, [packPart(record)]);
  return isFirst ? record : ((await readRun(platform, run.id)) ?? record);
}

async function checkTargets(world: World, warn: Warn): Promise<void> {
  const { request, workspace } = world.open;
  const all = world.inventory.match('all');
  if (all.length === 0) {
    warn(
      "provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'",
    );
  } else if (workspace.options.limit && selectHosts(world, ['all'], warn).length === 0) {
    throw new DroverError('Specified inventory, host pattern and/or --limit leaves us with no hosts to target.', {
      remedy: 'See which hosts there are with "drover inventory --graph".',
    });
  }
  const unknown = request.onlyHosts?.filter((host) => !world.inventory.has(host) && host !== 'localhost') ?? [];
  if (unknown.length > 0) warn(`These hosts are not in the inventory, so they are left out: ${unknown.join(', ')}`);
  if (request.flushCache) await world.facts.forget(['localhost', ...all]);
}

/** Validates the project, resolves the inventory once, and makes the first decision. */
async function prepare(
  platform: Platform,
  run: RunStore,
  record: RunRecord,
  { key, request }: Submission,
): Promise<void> {
  const events: RunEvent[] = [];
  const warn: Warn = (message) => void events.push({ kind: 'warning', message });
  const workspace = await platform.openWorkspace(run.id, request);
  try {
    const program = await workspace.loadProgram(warn);
    const hostsPerSlice = platform.hostsPerExecutor;
    let preparation: Preparation = {
      inventory: await workspace.resolveInventory(warn, request.flushCache),
      fingerprint: program.fingerprint,
      hostsPerSlice,
    };
    if (!(await run.create(run.key('preparation'), [packPart(preparation, key)]))) {
      preparation = (await run.read<Preparation>(run.key('preparation'), key)) ?? preparation;
    }
    const world = new World({ platform, run, record, key, request, workspace, program, preparation });
    await checkTargets(world, warn);
    if (workspace.lacksPrograms) await refuseExecHosts(world);
    const decision = await decide(world, undefined, [], events);
    if (await publishDecision(run, decision, key)) showEvents(platform, decision);
  } catch (error) {
    if (error instanceof DroverError) error.message = workspace.secrets.mask(error.message);
    throw error;
  } finally {
    await workspace.close();
  }
}

/** Starts a submitted run. Starting it again changes nothing, or makes up for what a crash left undone. */
export async function startRun(platform: Platform, id: string): Promise<void> {
  const run = new RunStore(platform, id, platform.retentionDays);
  const submission = await readSubmission(run);
  if (await sealRun(platform, run)) return;
  if (!submission) throw new DroverError(`No run ${id} has been submitted.`);
  const record = await listRun(platform, run, submission.request);
  await scheduleSweep(platform, id, 1);
  try {
    if (!(await latestDecision(run))) await prepare(platform, run, record, submission);
  } catch (error) {
    if (!(error instanceof DroverError || error instanceof Denied)) throw error;
    // A twin of this call may have started the run meanwhile; then the run stands.
    if (!(await latestDecision(run))) {
      const exitCode = error instanceof DroverError ? error.exitCode : ExitCode.error;
      return finishRun(platform, run, { verdict: 'error', exitCode, error: describeError(error) });
    }
  }
  const stored = await latestDecision(run);
  const slices = fromRanges((await stored?.head())?.slices ?? '');
  if (slices.length > 0) return wake(platform, run, slices);
  const decision = await stored?.whole(submission.key);
  if (decision?.work.kind === 'close')
    await finishRun(platform, run, decision.work.ending, { decision, key: submission.key });
}

/** Stops a run at its next task. It resolves when no executor can still rely on an earlier look at the signals. */
export async function cancelRun(ports: StoragePorts, id: string, retentionDays: number): Promise<void> {
  await new RunStore(ports, id, retentionDays).signal('cancel');
  await ports.clock.sleep(signalDelayMilliseconds);
}
