import { eventVariable } from '../engine/api.ts';
import { underLimit } from '../engine/limit.ts';
import type { Platform, RunRequest, Workspace } from '../run/api.ts';
import { frontEndOf, playbookFolders } from '../run/front-ends.ts';
import { readRun } from '../run/history.ts';
import { runIdFor } from '../run/ids.ts';
import { submitRun } from '../run/orchestrator.ts';
import { RunKey } from '../run/storage/seal.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { mergeDicts } from '../values/merge.ts';
import { toDict } from '../values/plain.ts';
import { admit } from './admission.ts';
import type { Guards, RemediationGuards } from './api.ts';
import { checkEvent, eventKey, type TriggerEvent, textsAt } from './event.ts';
import { type Firing, FiringStore } from './firings.ts';
import { type Selection, selectExactly } from './selection.ts';

/** A trigger with its project loaded. Plain data. */
export interface Trigger {
  readonly name: string;
  /** Triggers with one scope share their duplicates, cooldown and cap. */
  readonly scope: string;
  readonly guards: Guards;
  readonly request: RunRequest;
  /** From a caller who tries the trigger once, and follows its run. */
  readonly runKey?: Uint8Array | undefined;
}

interface Fired {
  readonly firing: Firing;
  /** A submitted run for the caller to start: this event's, or one that an earlier delivery left half started. */
  readonly toStart: string | undefined;
}

interface FiringOptions {
  /** For so long, an instance that the inventory lacks is looked for again: EC2 lists a new one late. */
  readonly lagSeconds?: number;
}

const lagPauseSeconds = 5;
const ignore = (): void => {};

async function selectIn(workspace: Workspace, values: readonly string[]): Promise<Selection> {
  const { options } = workspace;
  const inventory = workspace.openInventory(await workspace.resolveInventory(ignore));
  const folders = [...new Set([frontEndOf(options).baseFolder, ...playbookFolders(options)])];
  const candidates = underLimit(inventory, options, ignore).hostsOf('all');
  return selectExactly(values, candidates, (host) => inventory.variables(host, folders));
}

async function select(
  platform: Platform,
  request: RunRequest,
  values: readonly string[],
  lagSeconds: number,
): Promise<Selection> {
  const mayLag = request.program.waitSeconds && values.some((value) => /^i-[0-9a-f]+$/.test(value));
  const workspace = await platform.openWorkspace('selection', request);
  try {
    for (let waited = 0; ; waited += lagPauseSeconds) {
      const selection = await selectIn(workspace, values);
      if (selection.hosts.length > 0 || !mayLag || waited >= lagSeconds) return selection;
      await platform.clock.sleep(lagPauseSeconds * 1000);
    }
  } finally {
    await workspace.close();
  }
}

function namesNoHost({ hostPaths }: RemediationGuards): Selection {
  return {
    hosts: [],
    suppressed: [{ reason: 'no-match', detail: `the event has no text at ${hostPaths.join(', ')}` }],
  };
}

type Verdict = Pick<Firing, 'run' | 'hosts' | 'suppressed'>;

async function judge(platform: Platform, trigger: Trigger, event: TriggerEvent, lagSeconds: number): Promise<Verdict> {
  const { guards, scope, request } = trigger;
  let selection: Selection | undefined;
  if (guards.kind === 'remediation') {
    const values = textsAt(event, guards.hostPaths);
    selection = values.length > 0 ? await select(platform, request, values, lagSeconds) : namesNoHost(guards);
    if (selection.hosts.length === 0) return { suppressed: selection.suppressed };
  }
  // The event's own time is the sender's word, so the run's id has ours.
  const [key, time] = [eventKey(event, guards), platform.clock.now()];
  const wanted = { event: key, run: runIdFor(time, `${scope} ${key}`), time, hosts: selection?.hosts ?? [] };
  const { admitted, suppressed } = await admit(platform, scope, guards, wanted);
  return {
    run: admitted?.run,
    hosts: selection && admitted?.hosts.map(({ name }) => name),
    suppressed: [...(selection?.suppressed ?? []), ...suppressed],
  };
}

function requestFor({ name, request }: Trigger, event: TriggerEvent, { hosts }: Firing): RunRequest {
  const given = toDict({ [eventVariable]: event, drover_trigger: name });
  const extraVars = mergeDicts(request.program.extraVars, given);
  return { ...request, onlyHosts: hosts, program: { ...request.program, extraVars } };
}

/** Decides on one delivery of an event, records the decision, and submits the run if there is to be one. */
export async function fire(
  platform: Platform,
  trigger: Trigger,
  delivered: unknown,
  { lagSeconds = 0 }: FiringOptions = {},
): Promise<Fired> {
  const firings = new FiringStore(platform, platform.retentionDays);
  const { name, scope, guards } = trigger;
  let heading: Pick<Firing, 'trigger' | 'time' | 'event'> = { trigger: name, time: platform.clock.now() };

  async function carryOut(event: TriggerEvent, firing: Firing): Promise<string | undefined> {
    const key = trigger.runKey && new RunKey(Buffer.from(trigger.runKey));
    if (firing.run)
      await submitRun(platform, firing.run, requestFor(trigger, event, firing), platform.retentionDays, key);
    await firings.list(firing);
    return firing.run;
  }

  try {
    const event = checkEvent(delivered);
    const key = eventKey(event, guards);
    if (typeof event.id === 'string') heading = { ...heading, event: event.id.slice(0, 100) };
    let first = await firings.verdictOn(scope, key);
    if (!first) {
      const firing = { ...heading, ...(await judge(platform, trigger, event, lagSeconds)) };
      if (await firings.claimVerdict(scope, key, firing)) return { firing, toStart: await carryOut(event, firing) };
      first = await firings.verdictOn(scope, key);
    }
    const detail = first?.run ? `the event has started run ${first.run} already` : 'the event was suppressed before';
    const firing: Firing = { ...heading, suppressed: [{ reason: 'duplicate', detail }] };
    await firings.list(firing);
    if (!first?.run) return { firing, toStart: undefined };
    const record = await readRun(platform, first.run);
    if (record) return { firing, toStart: record.end ? undefined : first.run };
    const hasExpired = heading.time - first.time > platform.retentionDays * 86_400_000;
    return { firing, toStart: hasExpired ? undefined : await carryOut(event, first) };
  } catch (error) {
    // No verdict is stored, so the next delivery is judged afresh.
    if (error instanceof DroverError)
      await firings.list({ ...heading, suppressed: [{ reason: 'error', detail: error.describe().slice(0, 2000) }] });
    throw error;
  }
}
