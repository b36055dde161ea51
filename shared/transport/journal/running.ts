import type { Excerpts, Liveness, Reply, RunningCommand, Seen } from '../api.ts';
import type { Peek } from './link.ts';

/** The most that one look fetches of output that must be read whole. */
const mostInOrder = 64 * 1024;

function excerptsOf(streams: readonly [Buffer, Buffer], seen: Seen, most: number): Excerpts {
  const excerpt = (index: 0 | 1) => {
    const start = Math.max(seen[index], streams[index].length - most);
    return { start, bytes: streams[index].subarray(start) };
  };
  return [excerpt(0), excerpt(1)];
}

/** A change, for whoever follows its output: from the host while it runs, and then from its reply. */
export class Running implements RunningCommand {
  /** The look that is under way. It never rejects. */
  looking: Promise<unknown> | undefined;
  private raw: readonly [Buffer, Buffer] | undefined;

  constructor(
    readonly name: string,
    private readonly liveness: Liveness,
    private readonly ask: (peek: Peek) => Promise<Excerpts | undefined>,
  ) {}

  private visible([stdout, stderr]: readonly [Buffer, Buffer]): [Buffer, Buffer] {
    const { pick } = this.liveness;
    return pick ? [pick(stdout, 'stdout'), pick(stderr, 'stderr')] : [stdout, stderr];
  }

  peek(seen: Seen, most: number): Promise<Excerpts | undefined> {
    const look = this.liveness.pick ? this.peekInOrder(seen, most) : this.ask({ seen, most });
    this.looking = look.catch(() => {});
    return look;
  }

  private async peekInOrder(seen: Seen, most: number): Promise<Excerpts | undefined> {
    const [stdout, stderr] = this.raw ?? [Buffer.alloc(0), Buffer.alloc(0)];
    const more = await this.ask({ seen: [stdout.length, stderr.length], most: mostInOrder, isInOrder: true });
    if (!more) return undefined;
    this.raw = [Buffer.concat([stdout, more[0].bytes]), Buffer.concat([stderr, more[1].bytes])];
    return excerptsOf(this.visible(this.raw), seen, most);
  }

  rest(reply: Reply, seen: Seen, most: number): Excerpts {
    const { stdout, stderr } = this.liveness.trim?.(reply) ?? reply;
    return excerptsOf(this.visible([stdout, stderr]), seen, most);
  }
}
