import { finished } from 'node:stream/promises';
import { cached } from '../../utilities/cache.ts';
import { Semaphore } from '../../utilities/concurrency.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import type {
  ConnectionSettings,
  OwnedSession,
  Reply,
  RequestOptions,
  Target,
  TargetOptions,
  TaskAccess,
} from '../api.ts';
import { logLines } from '../host-log.ts';
import type { LockedLink } from '../lock/locked-link.ts';
import type { RunLocks } from '../lock/run-locks.ts';
import { isPlainMode } from '../plain-mode.ts';
import { quote, type Script } from '../script.ts';
import type { LinkClock, LinkFactory, Request } from './link.ts';
import type { Output, OutputSweeper } from './outputs.ts';
import { Running } from './running.ts';
import { type Route, TaskJournal } from './task-journal.ts';
import { traced } from './tracing.ts';

/** What the sessions of one executor share. */
export interface Commons {
  /** By machine and subject. */
  readonly editQueues?: Map<string, Semaphore>;
  readonly outputs?: OutputSweeper | undefined;
  readonly locks?: RunLocks | undefined;
}

/** Holds no secret, and stays the same when a password or key changes. */
const journalId = (
  { kind, host, port, user, sshArguments }: ConnectionSettings,
  becomeUser: string | undefined,
): string => JSON.stringify([kind, host, port, user, sshArguments, becomeUser]);

/** A host that is going down must not hold up a reset of its connection. */
const discardMilliseconds = 3000;
const peekMilliseconds = 15_000;

function exportLines(environment: ReadonlyMap<string, string>): string {
  let lines = '';
  for (const [name, value] of environment) {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      throw new DroverError(`"${name}" cannot be the name of an environment variable.`, {
        remedy: 'Use letters, digits and underscores, and do not start with a digit.',
      });
    }
    lines += `export ${name}=${quote(value)}\n`;
  }
  return lines;
}

/** A task's PATH may lack our own scripts' tools, or hold other programs of their names. */
function pathLine(environment: ReadonlyMap<string, string>, options: RequestOptions = {}): string {
  if (!environment.has('PATH') || options.hasUsersPath) return '';
  const path = options.ignoresAccounts ? '$drover_login_path:$PATH' : '$PATH:$drover_login_path';
  return `drover_users_path=$PATH; PATH=${path}\n`;
}

/** Ends the sink, whatever happens, so that a failed try leaves no file open. */
async function fill(sink: NodeJS.WritableStream, write: () => Promise<Reply>): Promise<Reply> {
  const flushed = finished(sink, { readable: false }).catch((error: unknown) => {
    throw error instanceof DroverError ? error : new DroverError(`Cannot save the download: ${describeError(error)}`);
  });
  const written = write().finally(() => sink.end());
  const [saving, reading] = await Promise.allSettled([flushed, written]);
  if (saving.status === 'rejected') throw saving.reason;
  if (reading.status === 'rejected') throw reading.reason;
  return reading.value;
}

/** The replay logic over any kind of link: real shells, or hosts in memory. */
export function createSession(
  access: TaskAccess,
  linkTo: LinkFactory,
  clock: LinkClock,
  { outputs, locks, editQueues = new Map() }: Commons = {},
): OwnedSession {
  const journals = new Map<string, { journal: TaskJournal; gate: Semaphore }>();
  const lockedLinks = new Set<LockedLink>();
  /** By folder. */
  const printed = new Map<string, Output>();

  /** By journal. */
  const toLeave = new Map<string, TargetOptions>();

  /** Lines that wait for the next change. */
  const unlogged: string[] = [];

  /** Only through shells that are still open. What stays goes with the account's next journal, or at the run's end. */
  async function discardJournals(connection: ConnectionSettings, becomeUser: string | undefined): Promise<void> {
    const records = [...new Set([undefined, 'root', becomeUser])].flatMap((user) => {
      const id = journalId(connection, user);
      const record = access.journals.find(id);
      if (!record || record.isDiscarded) return [];
      access.journals.remember(id, { ...record, isDiscarded: true });
      outputs?.forget(record.folder);
      return record;
    });
    if (records.length === 0) return;
    await access.journals.flush();
    const { epoch, signal } = access;
    const call = { epoch, signal, deadline: clock.now() + discardMilliseconds, needsIdleShell: true, isLast: true };
    await Promise.allSettled(
      records.map((record) => linkTo(record.connection, record.become).removeJournal(record, call)),
    );
  }

  function target(options: TargetOptions): Target {
    const { connection, become, environment, deadline, queued, isSecret = false, logFacility } = options;
    const takesLock = connection.kind !== 'local' && !connection.leavesAfterTask && !options.isDelegated;
    if (connection.leavesAfterTask) toLeave.set(journalId(connection, become?.user), options);
    let locked: LockedLink | undefined;
    let hasPeek = false;
    let needsNewShell = isPlainMode();

    let activity: (() => string) | undefined;
    let isAnnounced = false;

    function announce(): void {
      if (!activity || isAnnounced || isSecret || !logFacility || !access.run) return;
      isAnnounced = true;
      unlogged.push(...logLines(access.run, activity()));
    }

    function withHostLog(changing: Request): Request {
      announce();
      const lines = unlogged.splice(0);
      return logFacility && lines.length > 0 ? { ...changing, hostLog: { facility: logFacility, lines } } : changing;
    }

    /** Requests are numbered, so those to one journal go one at a time. */
    async function inTurn<T>(work: (journal: TaskJournal, route: Route) => Promise<T>): Promise<T> {
      access.signal.throwIfAborted();
      const id = journalId(connection, become?.user);
      const entry = cached(journals, id, () => ({
        journal: new TaskJournal(id, access, clock),
        gate: new Semaphore(1),
      }));
      const call = { epoch: access.epoch, signal: access.signal, deadline, queued };
      const link = linkTo(connection, become);
      hasPeek = link.peek !== undefined;
      if (needsNewShell) void link.endIdleShells();
      needsNewShell = false;
      if (takesLock) locked ??= locks?.guard(link, options, access);
      if (locked) lockedLinks.add(locked);
      return entry.gate.run(async () => {
        await outputs?.settled(entry.journal.record?.folder ?? '');
        return work(entry.journal, { connection, become, link: locked ?? link, call });
      });
    }

    function runningCommand(journal: TaskJournal, { live }: Request): Running | undefined {
      if (!live || isSecret || connection.leavesAfterTask || !hasPeek) return undefined;
      const { occurrence, epoch, signal } = access;
      const index = journal.nextIndex;
      return new Running(`${connection.host}/${become?.user}/${index}`, live, async (peek) => {
        const { record } = journal;
        const call = { epoch, signal, isErrand: true, deadline: clock.now() + peekMilliseconds };
        return record && linkTo(connection, become).peek?.(record, { occurrence, index }, peek, call);
      });
    }

    function follow(...files: [string, string]) {
      const record = access.journals.find(journalId(connection, become?.user));
      if (isSecret || connection.leavesAfterTask || !record) return async () => {};
      const { occurrence, epoch, signal } = access;
      const running = new Running(`${connection.host}/${files[0]}`, {}, async (peek) => {
        const call = { epoch, signal, isErrand: true, deadline: clock.now() + peekMilliseconds };
        return linkTo(connection, become).peek?.(record, { occurrence, index: 0 }, { ...peek, files }, call);
      });
      const ended = access.watch?.(running);
      return async (reply: Reply | undefined) => {
        ended?.(reply);
        if (become && become.user !== 'root') await running.looking;
      };
    }

    async function change(journal: TaskJournal, route: Route, changing: Request): Promise<Reply> {
      outputs?.forget(journal.record?.folder ?? '');
      locked?.noteChange();
      let reply: Reply | undefined;
      const running = runningCommand(journal, changing);
      const ended = running && access.watch?.(running);
      try {
        reply = await journal.change(route, withHostLog(changing));
        return reply;
      } finally {
        ended?.(reply);
        // The next task may change that account, which must then have no process.
        if (running?.looking && become && become.user !== 'root') await running.looking;
        const { record } = journal;
        if (record && (!reply || reply.stdout.length + reply.stderr.length > 0)) {
          const holdsSecret = isSecret || printed.get(record.folder)?.isSecret === true;
          printed.set(record.folder, {
            link: linkTo(connection, become),
            journal: record,
            access,
            isSecret: holdsSecret,
          });
        }
      }
    }

    function request(script: Script, requestOptions?: RequestOptions) {
      if (script.text.includes('\0')) throw new DroverError('A command or path cannot hold a NUL character.');
      const prelude = exportLines(environment) + pathLine(environment, requestOptions);
      return { ...requestOptions, isSecret, script: prelude + script.text };
    }

    return {
      isLocal: connection.kind === 'local',
      read: (script, more, obtain) =>
        inTurn((journal, route) =>
          journal.read(route, request(script, more), obtain && ((send) => obtain((...sent) => send(request(...sent))))),
        ),
      change: (script, more) => inTurn((journal, route) => change(journal, route, request(script, more))),
      download: (script, openSink) =>
        inTurn(async (journal, route) => {
          const { rc, stderr } = await journal.download(route, (place) => {
            const sink = openSink();
            return fill(sink, async () => route.link.read(place, request(script), route.call, sink));
          });
          return { rc, stderr };
        }),
      queueEdit(subject, edit) {
        const key = JSON.stringify([connection.kind, connection.host, connection.port, subject]);
        const began = clock.now();
        return cached(editQueues, key, () => new Semaphore(1)).run(() => {
          if (queued) queued.milliseconds += clock.now() - began;
          return edit();
        });
      },
      describe(given) {
        activity ??= given;
      },
      announce,
      follow,
      ping: () => inTurn((journal, route) => journal.ping(route)),
      async reconnect(how) {
        if (how?.removesJournals) await discardJournals(connection, become?.user);
        linkTo(connection, become).disconnect();
      },
      reboot: (script, { timeoutSeconds }) =>
        inTurn((journal, route) => journal.reboot(route, withHostLog(request(script)), timeoutSeconds)),
    };
  }

  async function end(): Promise<void> {
    for (const link of lockedLinks) link.end();
    await Promise.all([...printed.values()].map((output) => outputs?.release(output)));
    for (const { connection, become } of toLeave.values()) await discardJournals(connection, become?.user);
    for (const { connection, become } of toLeave.values()) await linkTo(connection, become).endIdleShells();
  }

  const { trace } = access;
  return { target: trace ? (options) => traced(target(options), options, trace) : target, end };
}
