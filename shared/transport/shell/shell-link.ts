import { randomBytes } from 'node:crypto';
import { decodeText } from '../../utilities/bytes.ts';
import { DroverError, Interruption } from '../../utilities/diagnostic.ts';
import { type Bounds, bounded } from '../../utilities/waiting.ts';
import { type BecomeSettings, type ByteSource, type Excerpt, type Reply, TimeoutError } from '../api.ts';
import {
  type Call,
  type Claim,
  ConnectionLost,
  deadlineOf,
  type HostLink,
  JournalGone,
  type JournalPlace,
  LockedOut,
  type LockOrder,
  type LockOwner,
  type LockState,
  type Peek,
  type Removal,
  type Request,
} from '../journal/link.ts';
import { outcomeUnknown } from '../journal/transcript.ts';
import { largestJournalInput } from '../scratch.ts';
import { lineWord, printfFormat } from './frames.ts';
import { lockCall, lockRequest, lockState, marksOf } from './lock-requests.ts';
import type { Login } from './login.ts';
import type { Machine } from './machine.ts';
import type { PhraseBook } from './phrase-book.ts';
import type { ShellPool } from './pool.ts';
import type { RemoteShell, ShellReply, ShellRequest } from './remote-shell.ts';
import { journalPrefix, type Library } from './source.ts';

const largestInlineInput = 1024;
/** How long after a timeout the host may take to report that it killed the command. */
const killGraceMilliseconds = 10_000;
/** A connection that was idle this long is tested before a change, whose loss could not be told from a crash. */
const suspectAfterMilliseconds = 5000;
const maxShellsTried = 70;

const timedOut = () => new TimeoutError('The command ran past its time limit and was stopped.');
const entryName = ({ occurrence, index }: Claim): string => lineWord(`${occurrence}.${index}`);

const takeLock = ({ lock }: Call): string => (lock ? `${lockCall(lock)} || _d_quit locked; ` : '');

function enter({ folder, bootId }: JournalPlace, call: Call, phrases?: PhraseBook): string {
  // Only a request that runs a script has phrases, and only it needs a shell that is as good as new.
  const place = phrases
    ? `${phrases.phrase(folder)} ${phrases.phrase(bootId)}`
    : `${lineWord(folder)} ${lineWord(bootId)}`;
  return `_d_enter ${place} ${call.epoch}${phrases ? '' : ' -'}; ${takeLock(call)}`;
}

/** A note starts with the run's name, which is the same for every task. */
function noteWord(lines: readonly string[], phrases: PhraseBook): string {
  const note = lines.join('\n');
  const start = note.indexOf(': ') + 1;
  return phrases.phrase(note.slice(0, start)) + lineWord(note.slice(start));
}

/** Large input is kept in about 16 pieces of whole mebibytes. */
function hoard(input: Uint8Array | ByteSource): string {
  const piece = Math.ceil(input.length / 2 ** 24) * 2 ** 20;
  const folder = ('destination' in input && input.destination) || '';
  return `_d_hoard ${input.length} ${piece} ${lineWord(/^[^/]/.test(folder) ? `./${folder}` : folder)}; `;
}

/** One word in which the host expands `$NAME` and `${NAME}`, and nothing else. */
const withVariables = (path: string): string =>
  path
    .split(/\$(\w+|\{\w+\})/)
    .map((part, index) => (index % 2 === 0 ? lineWord(part) : `"$${part}"`))
    .join('');

/** One `rm` removes the journal and the marks of the lock. */
function removal({ folder }: JournalPlace, { unlocks, isForeign }: Partial<Removal> = {}): string {
  // The name came from the host, and is about to be given to `rm -rf`.
  if (!folder.slice(folder.lastIndexOf('/') + 1).startsWith(journalPrefix)) return '';
  const choose = `set -- ${lineWord(folder)}; [ ${isForeign ? '-e' : '-O'} "$1" ] || shift; `;
  return unlocks ? `${choose}_d_marks; rm -rf "$@" ${marksOf(unlocks)}; ` : `${choose}[ $# = 0 ] || rm -rf "$1"; `;
}

function endOf(call: Call, timeoutSeconds?: number): number {
  return Math.min(deadlineOf(call), timeoutSeconds ? Date.now() + timeoutSeconds * 1000 : Infinity);
}

function bounds({ signal }: Call, end: number): Bounds {
  return { signal, limit: end === Infinity ? undefined : { milliseconds: end - Date.now(), error: timedOut } };
}

/** Sets the request's options, enters the journal, takes in the input, starts the timer and gives `verb` the script. */
function scriptRequest(entry: string, verb: string, request: Request, end: number, phrases: PhraseBook): ShellRequest {
  const { stdin, script, tellsSignals, ignoresAccounts, isSecret, hostLog } = request;
  const word = phrases.script(script, request.isRepetitive);
  const inline = stdin instanceof Uint8Array && stdin.length <= largestInlineInput;
  const input = stdin?.length && !inline ? stdin : undefined;
  const needs: Library[] = verb === '_d_read' ? [] : ['capture'];
  let source = `${tellsSignals ? '_d_signals=1; ' : ''}${ignoresAccounts ? '_d_lax=1; ' : ''}`;
  source += `${input ? '_d_fed=1; ' : ''}${entry}`;
  if (isSecret) source += '_d_secret=1; ';
  // A timeout could not end the wait for a program that hangs with the shell's pipe open.
  if (request.printsText && end === Infinity) source += '_d_gathers=1; ';
  if (hostLog) {
    source += `_d_facility=${hostLog.facility} _d_note=${noteWord(hostLog.lines, phrases)}; `;
    needs.push('syslog');
  }
  if (input && input.length > largestJournalInput) {
    source += hoard(input);
    needs.push('room', 'hoard');
  } else if (input) source += `_d_spool ${input.length}; `;
  else if (inline && stdin.length > 0) source += `_d_inline '${printfFormat(stdin)}'; `;
  if (end !== Infinity) {
    source += `_d_arm ${Math.max(1, Math.ceil((end - Date.now()) / 1000))}; `;
    needs.push('timeout');
  }
  return { source: `${phrases.takeDefinitions()}${source}${verb} ${word}`, input, needs };
}

function toReply({ status, stdout, stderr }: ShellReply): Reply {
  if (/^done -?\d+$/.test(status)) return { rc: Number(status.slice(5)), stdout, stderr };
  switch (status) {
    case 'gone':
      throw new JournalGone();
    case 'locked':
      throw new LockedOut();
    case 'fenced':
      throw new Interruption('Another executor has taken over this host.');
    case 'timeout':
      throw timedOut();
    case 'full':
      throw outcomeUnknown("its output could not be recorded, as the host's disk is full");
    case 'homeless':
      throw new DroverError(
        'Cannot make a private folder on the host in /run, /dev/shm, /tmp, the home folder or /var/tmp.',
        {
          remedy: 'Name a writable folder in ansible_remote_tmp.',
        },
      );
    case 'cramped':
      throw new DroverError('Cannot store the upload on the host: No space left on device.', {
        remedy: 'Free some space at its destination.',
      });
    case 'short':
      throw new DroverError('The host did not take in the whole request.', {
        remedy: 'Check that it has a dd that supports iflag=fullblock.',
      });
    default:
      throw new DroverError('The shell on the host sent a reply that makes no sense.');
  }
}

function excerptIn(output: Buffer, most: number): Excerpt {
  const from = output.indexOf('\n') + 1;
  return { start: Number(output.toString('latin1', 0, from)) || 0, bytes: output.subarray(from, from + most) };
}

/** `end` is when the request's time is up. */
type Builder = (phrases: PhraseBook, end: number) => ShellRequest;

/** After these the shell exits. */
const refusals = new Set(['gone', 'fenced', 'locked', 'short', 'full', 'cramped']);

/** A link over framed shells. */
export class ShellLink implements HostLink {
  constructor(
    private readonly login: Login,
    private readonly machine: Machine,
    private readonly become: BecomeSettings | undefined,
    private readonly remoteTmp: string | undefined,
  ) {}

  async bootId(call: Call): Promise<string> {
    return decodeText(toReply(await this.ask(`_d_end 'done 0' "$_d_boot"`, [], call)).stdout);
  }

  async ping(call: Call): Promise<void> {
    // With no journal the shell cannot note when it started, so it makes way for a new one if there is real work.
    toReply(await this.ask(`_d_unstamped=1; _d_end 'done 0'`, [], call));
  }

  async openJournal(replaces: JournalPlace | undefined, call: Call): Promise<JournalPlace> {
    const name = journalPrefix + randomBytes(8).toString('hex');
    // If another account made the folder, Ansible could no longer write there as the login account.
    const open = `_d_open ${name} ${call.epoch} ${withVariables(this.remoteTmp ?? '')} ${this.become ? '' : 'create'}`;
    const text = decodeText(
      toReply(await this.ask(takeLock(call) + (replaces ? removal(replaces) : '') + open, ['room', 'open'], call))
        .stdout,
    );
    const newline = text.indexOf('\n');
    return { bootId: text.slice(0, newline), folder: text.slice(newline + 1) };
  }

  async read(journal: JournalPlace, request: Request, call: Call, sink?: NodeJS.WritableStream): Promise<Reply> {
    const verb = request.ownPipes ? '_d_piped' : '_d_read';
    const build: Builder = (phrases, end) => ({
      ...scriptRequest(
        `${enter(journal, call, phrases)}${sink ? '_d_streams=1; _d_end begin; ' : ''}`,
        verb,
        request,
        end,
        phrases,
      ),
      sink,
    });
    return toReply(await this.exchange(build, call, request.timeoutSeconds));
  }

  async change(
    journal: JournalPlace,
    claim: Claim,
    content: Buffer,
    request: Request,
    call: Call,
  ): Promise<Reply | 'taken'> {
    const verb = `_d_change ${entryName(claim)} '${content.toString('base64')}'`;
    const build: Builder = (phrases, end) => scriptRequest(enter(journal, call, phrases), verb, request, end, phrases);
    const reply = await this.exchange(build, call, request.timeoutSeconds, request).finally(() => {
      this.machine.changes += 1;
    });
    return reply.status === 'taken' ? 'taken' : toReply(reply);
  }

  async claims(journal: JournalPlace, occurrence: string, call: Call): Promise<Map<number, Buffer>> {
    const reply = await this.ask(`${enter(journal, call)}_d_claims ${lineWord(occurrence)}`, ['recovery'], call);
    const claims = new Map<number, Buffer>();
    for (const line of toReply(reply).stdout.toString('latin1').split('\n')) {
      const [name = '', content = ''] = line.split(' ');
      // Without its final dot a claim is still being written, and its owner will see our epoch and withdraw it.
      if (content.endsWith('.'))
        claims.set(Number(name.split('.').at(-2)), Buffer.from(content.slice(0, -1), 'base64'));
    }
    return claims;
  }

  async collect(journal: JournalPlace, claim: Claim, call: Call): Promise<Reply | 'absent' | 'abandoned'> {
    const reply = await this.ask(`${enter(journal, call)}_d_collect ${entryName(claim)}`, ['recovery'], call);
    this.machine.changes += 1;
    return reply.status === 'absent' || reply.status === 'abandoned' ? reply.status : toReply(reply);
  }

  async peek(journal: JournalPlace, claim: Claim, { seen, most, isInOrder, files }: Peek, call: Call) {
    if (!this.login.openPool) return undefined;
    const look = files
      ? `_d_peek_files ${files.map(lineWord).join(' ')} ${seen.join(' ')} ${most}`
      : `_d_peek ${entryName(claim)} ${seen.join(' ')} ${most} ${isInOrder ? '-' : ''}`;
    const source = `${enter(journal, call)}${look}`;
    const reply = await this.ask(source, ['peek'], call);
    if (reply.status === 'absent') return undefined;
    const { stdout, stderr } = toReply(reply);
    return [excerptIn(stdout, most), excerptIn(stderr, most)] as const;
  }

  async dropOutput(journal: JournalPlace, occurrence: string, call: Call): Promise<void> {
    toReply(await this.ask(`${enter(journal, call)}_d_forget ${lineWord(occurrence)}`, ['capture'], call));
  }

  async removeJournal(journal: JournalPlace, call: Removal): Promise<void> {
    toReply(await this.ask(`${removal(journal, call)}_d_end 'done 0'`, call.unlocks ? ['lock'] : [], call));
  }

  async lock(order: LockOrder, call: Call): Promise<LockState> {
    return lockState(toReply(await this.ask(`_d_unstamped=1; ${lockRequest(order)}`, ['lock'], call)));
  }

  async unlock(owner: LockOwner, call: Call): Promise<void> {
    toReply(await this.ask(`_d_unstamped=1; _d_marks; rm -f ${marksOf(owner)}; _d_end 'done 0'`, ['lock'], call));
  }

  disconnect(): void {
    this.login.disconnect();
    this.login.isReset = true;
  }

  async endIdleShells(): Promise<void> {
    await this.login.openPool?.endIdle();
  }

  private async ask(source: string, needs: Library[], call: Call): Promise<ShellReply> {
    try {
      return await this.exchange(() => ({ source, needs }), call, undefined);
    } finally {
      if (call.isErrand && this.login.isReset) this.login.disconnect();
    }
  }

  /** `seconds` count from when a shell has the request. */
  private async exchange(
    build: Builder,
    call: Call,
    seconds: number | undefined,
    change?: Request,
  ): Promise<ShellReply> {
    for (let tried = 0; tried < maxShellsTried; tried += 1) {
      call.signal.throwIfAborted();
      if (endOf(call) <= Date.now()) throw timedOut();
      if (call.needsIdleShell && !this.login.openPool?.hasIdle(this.become, call.isLast)) break;
      if (!call.isErrand) this.login.isReset = false;
      const pool = this.login.openPool ?? (await this.logIn(call, endOf(call, seconds)));
      const changesBefore = this.machine.changes;
      const shell = (call.isLast && pool.takeOutdated(this.become)) || (await this.prepareShell(pool, call, change));
      if (!shell) continue;
      let reply: ShellReply;
      let request: ShellRequest;
      try {
        const end = endOf(call, seconds);
        request = build(shell.phrases, end);
        // A new shell serves its first request whatever goes on beside it, or a busy machine would starve it.
        const hasMoved = shell.changesSeen !== undefined && shell.changesSeen !== this.machine.changes;
        shell.changesSeen = shell.changesSeen === undefined ? changesBefore : this.machine.changes;
        if (hasMoved) request = { ...request, source: `_d_moved=1; ${request.source}` };
        if (call.lock) request = { ...request, needs: ['lock', ...(request.needs ?? [])] };
        reply = await bounded(shell.request(request), bounds(call, end + (call.isLast ? 0 : killGraceMilliseconds)));
      } catch (error) {
        shell.abandon();
        pool.release(shell);
        throw error;
      }
      const isOutdated = reply.status === 'stale';
      if (refusals.has(reply.status) || (isOutdated && request.input)) shell.abandon();
      pool.releaseAnswered(shell, isOutdated);
      if (!isOutdated) return reply;
    }
    throw new ConnectionLost();
  }

  private logIn(call: Call, end: number): Promise<ShellPool> {
    const { login } = this;
    const connecting = call.isErrand ? login.poolForErrand() : login.pool(call.patienceSeconds, end, call.signal);
    return bounded(connecting, bounds(call, end));
  }

  /** Undefined if the connection turns out to be dead, before anything that matters was sent. */
  private async prepareShell(
    pool: ShellPool,
    call: Call,
    change: Request | undefined,
  ): Promise<RemoteShell | undefined> {
    const began = Date.now();
    if (change) await this.machine.makeWayFor(this.login, this.become, !change.ignoresAccounts);
    const acquiring = pool.acquire(this.become, call.isErrand);
    let shell: RemoteShell | undefined;
    try {
      // The wait for a shell is not the task's own time.
      shell = await bounded(acquiring, bounds(call, call.queued ? Infinity : endOf(call)));
      if (call.queued) call.queued.milliseconds += Date.now() - began;
      if (change && Date.now() - shell.lastUsed >= suspectAfterMilliseconds) {
        await bounded(shell.request({ source: "_d_end 'done 0'" }), bounds(call, endOf(call)));
      }
      return shell;
    } catch (error) {
      shell?.abandon();
      acquiring.then((late) => pool.release(late)).catch(() => {});
      if (error instanceof ConnectionLost) return undefined;
      throw error;
    }
  }
}
