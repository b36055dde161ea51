// Brings the content of a host's files to the controller: all in one stream, with a random divider after each.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { PassThrough, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type { HostTarget } from '../../host/api.ts';
import { has, plainEnvironment } from '../../host/commands.ts';
import { inBatches } from '../../host/files/names.ts';
import { dividerOf, printDivider } from '../../host/frames.ts';
import { ask } from '../../host/reading.ts';
import { Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { downloadPlaces } from '../../utilities/descriptors.ts';
import { rsyncFailure, Status } from './api.ts';
import type { Delivery } from './controller-side.ts';

const smallestWorthCompressing = 256 * 1024;

/** Writes each part of the stream to its draft. Sizes would not tell the parts apart, as a log may be growing. */
export class Splitter extends Writable {
  private held: Buffer = Buffer.alloc(0);
  private file: number | undefined;
  completed = 0;

  constructor(
    private readonly drafts: readonly Buffer[],
    private readonly mark: Buffer,
  ) {
    super();
  }

  private append(bytes: Buffer): void {
    const draft = this.drafts[this.completed];
    if (draft === undefined) throw rsyncFailure(Status.partial, 'The host sent more files than were asked for.');
    this.file ??= openSync(draft, 'w', 0o600);
    writeFileSync(this.file, bytes);
  }

  private closeFile(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
    try {
      let rest = Buffer.concat([this.held, chunk]);
      for (let end = rest.indexOf(this.mark); end >= 0; end = rest.indexOf(this.mark)) {
        this.append(rest.subarray(0, end));
        this.closeFile();
        this.completed += 1;
        rest = rest.subarray(end + this.mark.length);
      }
      // The last bytes may be the start of a mark.
      const certain = Math.max(0, rest.length - this.mark.length);
      if (certain > 0) this.append(rest.subarray(0, certain));
      this.held = rest.subarray(certain);
      done();
    } catch (error) {
      done(error as Error);
    }
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.closeFile();
    done(error);
  }
}

export async function pull(target: HostTarget, deliveries: readonly Delivery[], mayCompress: boolean): Promise<void> {
  if (deliveries.length === 0) return;
  const isLarge = deliveries.reduce((sum, { size }) => sum + size, 0) >= smallestWorthCompressing;
  const compresses = mayCompress && isLarge && (await ask(target, { gzip: has('gzip') })).gzip.rc === 0;
  const mark = randomUUID();
  const prints = inBatches(deliveries.map(({ source }) => source)).map(
    (batch) => sh`cat ${batch.map((path) => sh`${path} "$mark"`)} || exit`,
  );
  const script = sh`${plainEnvironment}; mark=$DROVER_TMP/${mark.slice(0, 8)}; ${printDivider(mark)} >"$mark" || exit
(${Script.lines(prints)}) ${compresses ? sh`| gzip -1` : []}; rm -f "$mark"`;

  let splitter: Splitter | undefined;
  let sink: PassThrough | undefined;
  let written: Promise<unknown> = Promise.resolve();
  try {
    const { stderr } = await downloadPlaces().run(() =>
      target.download(script, () => {
        splitter?.destroy();
        splitter = new Splitter(
          deliveries.map(({ draft }) => draft),
          Buffer.from(dividerOf(mark)),
        );
        sink = compresses ? createGunzip() : new PassThrough();
        written = pipeline(sink, splitter).catch((error: unknown) => error);
        return sink;
      }),
    );
    if (!sink?.writableEnded) sink?.end();
    const error = await written;
    if (stderr.length > 0) throw rsyncFailure(Status.partial, decodeText(stderr));
    if (error) throw error;
    if (splitter?.completed !== deliveries.length)
      throw rsyncFailure(Status.partial, 'The host did not send all files.');
  } finally {
    splitter?.destroy();
  }
}
