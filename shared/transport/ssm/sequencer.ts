import { acknowledgement, encodeFrame, type Frame } from './frames.ts';

/** AWS's programs send no more than this, and the service may end a session that does. */
const largestPayload = 1024;
const framesPerSecond = 1000;
const largestBurst = 50;
/** The protocol has no flow control. */
const mostUnacknowledged = 500;
const mostEarly = 10_000;
const firstResendMilliseconds = 200;
const lastResendMilliseconds = 1000;

interface Sent {
  readonly bytes: Buffer;
  tries: number;
  at: number;
}

export interface SequencerEnds {
  /** The type of this side's frames. */
  readonly sends: 'input_stream_data' | 'output_stream_data';
  transmit(bytes: Buffer): void;
  /** Gets the other side's frames, each once and in order. */
  deliver(frame: Frame): void;
}

/** One ordered stream each way, over frames that may be lost, repeated or reordered. */
export class Sequencer {
  private readonly unsent: { payloadType: number; payload: Buffer; done?: (() => void) | undefined }[] = [];
  private readonly unacknowledged = new Map<number, Sent>();
  private readonly early = new Map<number, Frame>();
  private nextToSend = 0;
  private nextToDeliver = 0;
  private roundTrip = 0;
  private allowance = largestBurst;
  private allowanceAt = performance.now();
  private timer: NodeJS.Timeout | undefined;
  private timerDue = Infinity;
  private isStopped = false;

  constructor(private readonly ends: SequencerEnds) {}

  /** `done` is called once the last piece is on its way. */
  send(payloadType: number, bytes: Buffer, done?: () => void): void {
    for (let start = 0; start === 0 || start < bytes.length; start += largestPayload) {
      const end = start + largestPayload;
      this.unsent.push({
        payloadType,
        payload: bytes.subarray(start, end),
        done: end >= bytes.length ? done : undefined,
      });
    }
    this.pump();
  }

  /** Takes an acknowledgement, or a frame of the other side's stream. */
  receive(frame: Frame): void {
    if (frame.type === 'acknowledge') {
      this.settle(JSON.parse(frame.payload.toString()).AcknowledgedMessageSequenceNumber);
      return;
    }
    if (frame.sequence >= this.nextToDeliver + mostEarly) return;
    // A repeated frame is acknowledged too, as the first acknowledgement may be what was lost.
    this.ends.transmit(acknowledgement(frame));
    if (frame.sequence >= this.nextToDeliver) this.early.set(frame.sequence, frame);
    for (let next = this.early.get(this.nextToDeliver); next; next = this.early.get(this.nextToDeliver)) {
      this.early.delete(this.nextToDeliver++);
      this.ends.deliver(next);
    }
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private settle(sequence: number): void {
    const sent = this.unacknowledged.get(sequence);
    if (sent?.tries === 1) this.roundTrip += (performance.now() - sent.at - this.roundTrip) / 8;
    this.unacknowledged.delete(sequence);
    if (this.unsent.length > 0) this.pump();
  }

  private resendDue({ at, tries }: Sent): number {
    return at + Math.min(lastResendMilliseconds, Math.max(firstResendMilliseconds, 2 * this.roundTrip) * tries);
  }

  private transmit(sent: Sent, now: number): void {
    sent.tries += 1;
    sent.at = now;
    this.allowance -= 1;
    this.ends.transmit(sent.bytes);
  }

  private pump(resends = false): void {
    if (this.isStopped) return;
    const now = performance.now();
    this.allowance = Math.min(largestBurst, this.allowance + ((now - this.allowanceAt) * framesPerSecond) / 1000);
    this.allowanceAt = now;
    for (const sent of resends ? this.unacknowledged.values() : []) {
      if (this.allowance >= 1 && this.resendDue(sent) <= now) this.transmit(sent, now);
    }
    while (this.allowance >= 1 && this.unacknowledged.size < mostUnacknowledged) {
      const piece = this.unsent.shift();
      if (!piece) break;
      const sequence = this.nextToSend++;
      const sent = { bytes: encodeFrame({ ...piece, type: this.ends.sends, sequence }), tries: 0, at: now };
      this.unacknowledged.set(sequence, sent);
      this.transmit(sent, now);
      piece.done?.();
    }
    if (this.unsent.length > 0 && this.allowance < 1) this.wakeIn(largestBurst / 5, now);
    else if (this.unacknowledged.size > 0) this.wakeIn(firstResendMilliseconds / 2, now);
  }

  private wakeIn(milliseconds: number, now: number): void {
    if (this.timerDue <= now + milliseconds) return;
    clearTimeout(this.timer);
    this.timerDue = now + milliseconds;
    this.timer = setTimeout(() => {
      this.timerDue = Infinity;
      this.pump(true);
    }, milliseconds);
  }
}
