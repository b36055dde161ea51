import { DroverError } from '../../utilities/diagnostic.ts';
import {
  type JournalRecord,
  OutcomeUnknownError,
  type Reply,
  type TaskAccess,
  TimeoutError,
  UnreachableError,
} from '../api.ts';
import {
  type Call,
  ConnectionLost,
  deadlineOf,
  JournalGone,
  type LinkClock,
  type Request,
  type TaskLink,
} from './link.ts';
import {
  type Exchange,
  hashRequest,
  outcomeUnknown,
  type RequestKind,
  sealTranscript,
  type Transcript,
  unsealTranscript,
} from './transcript.ts';

/** How long to try a host on which a change may be running. */
const reattachSeconds = 120;
const maxLostConnections = 20;
const maxReplacements = 2;
const emptyReply: Reply = { rc: 0, stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };

const journalLost = () => outcomeUnknown('the host has rebooted or lost its journal since');
const requestDiffers = () => outcomeUnknown('when it was resumed it asked for something else than the first time');
const endOfBoot = (bootId: string) => `ended ${bootId}`;

/** The way to a journal's account for one request. */
export interface Route extends Pick<JournalRecord, 'connection' | 'become'> {
  readonly link: TaskLink;
  readonly call: Call;
}

const patient = (route: Route): Route => ({ ...route, call: { patienceSeconds: reattachSeconds, ...route.call } });

/**
 * What one task occurrence sends to one journal, one request at a time. Each claim holds the exchanges since the previous
 * one, so a successor can give the module the same answers up to its last change, and go live from there.
 */
export class TaskJournal {
  private readonly exchanges: Exchange[] = [];
  /** A successor can learn this many of the exchanges from the claims or the record. */
  private secured = 0;
  private hasClaimed = false;
  /** What earlier executors did, by index. */
  private readonly earlierExchanges = new Map<number, Exchange>();
  private readonly earlierClaims = new Map<number, string | undefined>();
  private mustRecover: boolean;
  /** Once a replay has lost its way, any later request might repeat a change. */
  private derailed: DroverError | undefined;

  constructor(
    private readonly id: string,
    private readonly access: TaskAccess,
    private readonly clock: LinkClock,
  ) {
    const record = access.recovering ? this.record : undefined;
    const bootEnd = record && access.journals.find(endOfBoot(record.bootId));
    const endedInEarlierTask = bootEnd !== undefined && bootEnd.carried?.occurrence !== access.occurrence;
    this.mustRecover = record !== undefined && !endedInEarlierTask;
    if (record?.carried?.occurrence === access.occurrence) {
      this.learn(unsealTranscript(access.journals, Buffer.from(record.carried.transcript, 'base64')));
      this.hasClaimed = true;
    }
  }

  read(
    route: Route,
    request: Request,
    obtain?: (send: (request: Request) => Promise<Reply>) => Promise<Reply>,
  ): Promise<Reply> {
    const send = (sent: Request) =>
      this.inJournal(route, (journal) => this.retrying(() => route.link.read(journal, sent, route.call)));
    return this.exchange('read', route, request, () => (obtain ? obtain(send) : send(request)));
  }

  change(route: Route, request: Request): Promise<Reply> {
    return this.exchange('change', route, request, (hash) => this.runOnce(route, request, hash));
  }

  /** Not an exchange, as it has no answer to record. */
  ping({ link, call }: Route): Promise<void> {
    return this.retrying(() => link.ping(call));
  }

  /** Not an exchange: its output is too large to record. */
  async download(route: Route, attempt: (journal: JournalRecord) => Promise<Reply>): Promise<Reply> {
    if (this.derailed) throw this.derailed;
    await this.recover(route);
    // It writes on the controller, so earlier tasks, and what this one saw there, must be stored first.
    await this.access.journals.flush();
    return this.inJournal(route, (journal) => this.retrying(() => attempt(journal)));
  }

  async reboot(hurried: Route, request: Request, timeoutSeconds: number): Promise<Reply> {
    const route = { ...hurried, call: { ...hurried.call, patienceSeconds: timeoutSeconds } };
    const deadline = Math.min(this.clock.now() + timeoutSeconds * 1000, deadlineOf(route.call));
    let rebooted = false;
    const restart = async (hash: string): Promise<Reply> => {
      if (!this.mustRecover) await this.inJournal(hurried, async () => {});
      const reply = await this.runReboot(route, request, hash);
      // The shutdown may end the command with a signal.
      if (reply.rc > 0 && reply.rc < 128) return reply;
      await this.awaitNewBoot(route, deadline, timeoutSeconds);
      rebooted = true;
      return { ...reply, rc: 0 };
    };
    const reply = await this.exchange('reboot', undefined, request, restart);
    if (rebooted) await this.replaceJournal(route);
    else if (this.record) this.carryExchanges(this.record);
    return reply;
  }

  /** The place of the next request. */
  get nextIndex(): number {
    return this.exchanges.length;
  }

  get record(): JournalRecord | undefined {
    const record = this.access.journals.find(this.id);
    return record?.isDiscarded ? undefined : record;
  }

  /** Answers from what an earlier executor was told, or else runs `live`. Recovers first, if given a route. */
  private async exchange(
    kind: RequestKind,
    route: Route | undefined,
    request: Request,
    live: (hash: string) => Promise<Reply>,
  ): Promise<Reply> {
    if (this.derailed) throw this.derailed;
    const index = this.exchanges.length;
    const hash = hashRequest(kind, request);
    if (route && !this.earlierExchanges.has(index)) await this.recover(route);
    this.expectSameRequest(hash);
    const outcome = this.earlierExchanges.get(index)?.outcome ?? (await live(hash).catch(keepIfTaskError));
    this.exchanges.push({ hash, outcome });
    if (outcome instanceof DroverError) throw outcome;
    return outcome;
  }

  private expectSameRequest(hash: string): void {
    const index = this.exchanges.length;
    const earlier = this.earlierExchanges.get(index)?.hash ?? this.earlierClaims.get(index);
    if (earlier !== undefined && earlier !== hash) this.derail(requestDiffers());
  }

  private derail(error: DroverError): never {
    this.derailed = error;
    throw error;
  }

  private learn({ first, exchanges, claimed }: Transcript): void {
    for (const [offset, exchange] of exchanges.entries()) this.earlierExchanges.set(first + offset, exchange);
    if (claimed !== undefined) this.earlierClaims.set(first + exchanges.length, claimed);
  }

  private async fetchClaims({ link, call }: Route, journal: JournalRecord): Promise<void> {
    const claims = await this.retrying(() => link.claims(journal, this.access.occurrence, call));
    for (const content of claims.values()) this.learn(unsealTranscript(this.access.journals, content));
    this.hasClaimed ||= claims.size > 0;
  }

  private async recover(route: Route): Promise<void> {
    const journal = this.record;
    if (!this.mustRecover || !journal) return;
    this.mustRecover = false;
    try {
      await this.fetchClaims(patient(route), journal);
    } catch (error) {
      this.derail(error instanceof JournalGone ? journalLost() : keepIfTaskError(error));
    }
  }

  /** For calls that are safe to repeat. */
  private async retrying<T>(attempt: () => Promise<T>): Promise<T> {
    for (let losses = 0; ; losses += 1) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof ConnectionLost)) throw error;
        if (losses === maxLostConnections) throw new UnreachableError('The connection to the host keeps breaking.');
        await this.clock.sleep(losses * 50, this.access.signal);
      }
    }
  }

  /** Runs `work` with a journal that exists, making a new one when needed. */
  private async inJournal<T>(route: Route, work: (journal: JournalRecord) => Promise<T>): Promise<T> {
    let journal = this.record ?? (await this.replaceJournal(route));
    for (let replacements = 0; ; replacements += 1) {
      try {
        return await work(journal);
      } catch (error) {
        if (!(error instanceof JournalGone)) throw error;
        if (replacements === maxReplacements) {
          throw new DroverError(`Cannot write to ${journal.folder} on the host.`, {
            remedy: 'Free some space there, or name another folder in ansible_remote_tmp.',
          });
        }
        journal = await this.replaceJournal(route);
      }
    }
  }

  private async replaceJournal({ link, call, connection, become }: Route): Promise<JournalRecord> {
    if ([...this.earlierClaims.keys()].some((index) => index >= this.exchanges.length)) this.derail(journalLost());
    const { journals, occurrence } = this.access;
    const previous = journals.find(this.id);
    const record = { connection, become, ...(await this.retrying(() => link.openJournal(previous, call))) };
    // ssh_config now leads elsewhere. The end of the run must still find the journal on the earlier machine.
    if (previous && previous.connection.reaches !== connection.reaches) journals.remember(previous.folder, previous);
    else if (previous && previous.bootId !== record.bootId && !journals.find(endOfBoot(previous.bootId))) {
      // Tells later tasks that the other accounts' journals ended before they began.
      journals.remember(endOfBoot(previous.bootId), { ...record, carried: { occurrence, transcript: '' } });
    }
    if (this.hasClaimed) return this.carryExchanges(record);
    journals.remember(this.id, record);
    return record;
  }

  /** Moves the exchanges into the checkpoint, for when the host's claims are lost or about to be. */
  private carryExchanges(record: JournalRecord): JournalRecord {
    const { journals, occurrence } = this.access;
    const exchanges = [...this.exchanges];
    for (
      let exchange = this.earlierExchanges.get(exchanges.length);
      exchange;
      exchange = this.earlierExchanges.get(exchanges.length)
    ) {
      exchanges.push(exchange);
    }
    const transcript = sealTranscript(journals, { first: 0, exchanges }).toString('base64');
    const carrying = { ...record, carried: { occurrence, transcript } };
    journals.remember(this.id, carrying);
    this.secured = this.exchanges.length;
    return carrying;
  }

  private runOnce(route: Route, request: Request, hash: string, isReboot = false): Promise<Reply> {
    const index = this.exchanges.length;
    return this.inJournal(route, async (journal) => {
      if (isReboot) this.carryExchanges(journal);
      const reply =
        (this.earlierClaims.has(index) ? undefined : await this.claim(route, journal, request, hash)) ??
        (await this.attach(patient(route), journal, request, hash));
      this.secured = index + 1;
      return reply;
    });
  }

  /** Undefined if the change has, or may have, been started without this call getting its reply. */
  private async claim(
    route: Route,
    journal: JournalRecord,
    request: Request,
    hash: string,
  ): Promise<Reply | undefined> {
    const { journals, occurrence } = this.access;
    const index = this.exchanges.length;
    const transcript = { first: this.secured, exchanges: this.exchanges.slice(this.secured), claimed: hash };
    const content = sealTranscript(journals, transcript);
    await journals.flush();
    const hadClaimed = this.hasClaimed;
    this.hasClaimed = true;
    try {
      const reply = await route.link.change(journal, { occurrence, index }, content, request, route.call);
      return reply === 'taken' ? undefined : reply;
    } catch (error) {
      if (error instanceof ConnectionLost) return undefined;
      if (error instanceof JournalGone) this.hasClaimed = hadClaimed;
      throw error;
    }
  }

  /** Collects the reply of a claim that may exist, and makes the claim if it does not. */
  private async attach(route: Route, journal: JournalRecord, request: Request, hash: string): Promise<Reply> {
    const claim = { occurrence: this.access.occurrence, index: this.exchanges.length };
    try {
      for (let tries = 0; tries <= maxLostConnections; tries += 1) {
        const found = await this.retrying(() => route.link.collect(journal, claim, route.call));
        if (found === 'abandoned') throw outcomeUnknown('the shell that ran it was killed');
        if (found === 'absent') {
          const reply = await this.claim(route, journal, request, hash);
          if (reply) return reply;
          continue;
        }
        if (!this.earlierClaims.has(claim.index)) await this.fetchClaims(route, journal);
        this.expectSameRequest(hash);
        return found;
      }
      throw new UnreachableError('The connection to the host keeps breaking.');
    } catch (error) {
      if (error instanceof JournalGone) throw journalLost();
      if (error instanceof UnreachableError) throw outcomeUnknown(`the host is out of reach: ${clause(error)}`);
      throw error;
    }
  }

  /** Losing the command, the journal or the host is what a reboot looks like. */
  private async runReboot(route: Route, request: Request, hash: string): Promise<Reply> {
    try {
      await this.recover(route);
    } catch (error) {
      if (!(error instanceof OutcomeUnknownError)) throw error;
      this.derailed = undefined;
      return emptyReply;
    }
    this.expectSameRequest(hash);
    return this.runOnce(route, request, hash, true).catch((error: unknown) => {
      if (error instanceof OutcomeUnknownError && !this.derailed) return emptyReply;
      throw error;
    });
  }

  private async awaitNewBoot({ link, call }: Route, deadline: number, timeoutSeconds: number): Promise<void> {
    const before = this.record?.bootId;
    let state = 'it has not restarted';
    for (let pause = 500; this.clock.now() < deadline; pause = Math.min(pause * 1.5, 5000)) {
      await this.clock.sleep(pause, call.signal);
      link.disconnect();
      try {
        if ((await link.bootId({ ...call, deadline, queued: undefined, patienceSeconds: 0 })) !== before) return;
        state = 'it has not restarted';
      } catch (error) {
        // A host that is stopping or starting refuses logins in many ways.
        if (error instanceof ConnectionLost || error instanceof TimeoutError) continue;
        state = clause(keepIfTaskError(error));
      }
    }
    throw new TimeoutError(`Timed out after ${timeoutSeconds} seconds waiting for the host to reboot: ${state}.`);
  }
}

const clause = (error: Error): string => error.message.replace(/\.$/, '');

/** A `DroverError` is the task's answer. Anything else stops the executor. */
function keepIfTaskError(error: unknown): DroverError {
  if (error instanceof DroverError) return error;
  throw error;
}
