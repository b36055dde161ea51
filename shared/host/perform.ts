import type { Reply } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import { decodeText } from '../utilities/bytes.ts';
import type { DroverError } from '../utilities/diagnostic.ts';
import type { HostTarget, Rider } from './api.ts';
import { plainEnvironment } from './commands.ts';
import { ModuleFailure, scriptFailure } from './failure.ts';
import { inspect, inspection } from './files/inspect.ts';
import type { Inquiry, Snapshot } from './files/path-state.ts';
import { framed, isolated } from './frames.ts';
import { outcomeOf } from './outcome.ts';
import type { Applied, Command, Work } from './plan.ts';
import { reasonIn } from './system-errors.ts';

/** What else the last request of some work brings back. */
export interface Afterwards {
  /** Paths to look at again, though not through links. */
  readonly subjects?: readonly string[] | undefined;
  readonly rider?: Rider | undefined;
}

export interface Performed extends Omit<Applied, 'subject'> {
  readonly snapshot: Snapshot | undefined;
}

const failedCommands = new WeakMap<Error, Command | undefined>();

/** Which command a failure of `perform` came from. */
export const failedCommandOf = (failure: Error): Command | undefined => failedCommands.get(failure);

function failureOf(command: Command | undefined, reply: Reply): DroverError {
  const outcome = outcomeOf(reply);
  const failure = command?.failure?.({ ...outcome, reason: reasonIn(outcome.stderr) }) ?? scriptFailure(reply);
  failedCommands.set(failure, command);
  return failure;
}

async function sendRequest(target: HostTarget, work: Work, { subjects = [], rider }: Afterwards): Promise<Performed> {
  const { commands, stdin } = work;
  const inquiry: Inquiry = { paths: subjects.map((path) => ({ path })), skipsLinks: true };
  const look = subjects.length > 0 ? inspection.prepare([inquiry]) : undefined;
  const own = [
    ...commands.map((command) => sh`{ ${command.script}\n} || exit`),
    sh`printf %s "$backup"`,
    ...(look?.scripts ?? []),
  ];
  // Work that has an effect may be joined with other work, so no plan reads the outcomes of its commands.
  const pooled = work.effect ? own.length : 0;
  const { script, split, firstOf } = framed(rider ? [...own, isolated(rider.script)] : own, pooled);
  const live = commands[0]?.isLive ? { pick: firstOf(commands.filter(({ isLive }) => isLive).length) } : undefined;
  const gist = commands.flatMap((command) => command.script.gist ?? []).join('\n');
  const whole = Script.lines([plainEnvironment, sh`backup=`, script]).withGist(gist);
  const reply = await target.change(whole, { stdin, live });
  const replies = split(reply);
  if (reply.rc !== 0) throw failureOf(commands[replies.length - 1], replies.at(-1) ?? reply);
  const [backup, ...looks] = replies.slice(commands.length);
  rider?.accept(looks.pop() ?? reply);
  let snapshot: Snapshot | undefined;
  try {
    snapshot = look?.read(looks);
  } catch (error) {
    if (!(error instanceof ModuleFailure)) throw error;
    // The work is done, and a file that changed under the look does not undo it.
    snapshot = await inspect(target, inquiry);
  }
  const outcomes = replies.slice(0, commands.length).map(outcomeOf);
  return { outcomes, backup: (backup && decodeText(backup.stdout)) || undefined, snapshot };
}

/** Changes the host, one round trip for each work. Modules leave this to the harness, but for a plan's `action`. */
export async function perform(target: HostTarget, work: Work | readonly Work[], afterwards: Afterwards = {}) {
  const requests = [work].flat();
  for (const request of requests.slice(0, -1)) await sendRequest(target, request, {});
  return sendRequest(target, requests.at(-1) ?? { commands: [] }, afterwards);
}
