// A transfer with one end or both on the controller, which Drover carries out itself.
import type { HostTarget } from '../../host/api.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { ModuleContext } from '../api.ts';
import { type Changes, rsyncFailure, type Side, Status } from './api.ts';
import { compare } from './compare.ts';
import type { ControllerSide } from './controller-side.ts';
import { HostSide } from './host-side.ts';
import type { RsyncOptions } from './options.ts';
import { pull } from './pull.ts';
import { push } from './push.ts';
import { listSource } from './source-list.ts';

export interface OwnTransfer {
  readonly controller: ControllerSide;
  /** Undefined if both ends are on the controller. */
  readonly host: HostTarget | undefined;
  readonly isPull: boolean;
  /** Absolute, with the user's trailing slashes. */
  readonly sources: readonly string[];
  readonly dest: string;
  readonly options: RsyncOptions;
}

/** As rsync prints a name, so that each change is one line. */
const printable = (line: string): string =>
  line.replace(
    /\\(?=#\d{3})|[^\t -~\x7f-\udc7f\udd00-\u{10ffff}]/gu,
    (odd) => `\\#${encodeText(odd)[0]?.toString(8).padStart(3, '0')}`,
  );

const isEmpty = ({ makesRoot, additions, removals, adjustments }: Changes) =>
  !makesRoot && additions.length + removals.length + adjustments.length === 0;

type Context = Pick<ModuleContext, 'record' | 'randomBytes'>;

async function carryOut(transfer: OwnTransfer, context: Context): Promise<readonly string[]> {
  const { controller, host, isPull, sources, dest, options } = transfer;
  const far: Side = host ? new HostSide(host) : controller;
  const [sender, receiver] = isPull ? [far, controller] : [controller, far];
  const list = await listSource(sender, sources, options);
  const arrow = receiver === controller ? '>' : '<';
  const comparison =
    list.items.length > 0 ? await compare({ sender, receiver, list, dest, options, arrow }) : undefined;
  let lines = [...list.notes, ...(comparison?.lines ?? [])];
  const changes = comparison && !options.has('dry-run') && comparison.changes;
  const compresses = options.has('compress');
  if (changes && receiver === controller) {
    // A replay finds the files that this very task has written.
    const found = lines;
    lines = await context.record(async () => found);
    await controller.apply(changes, host ? (files) => pull(host, files, compresses) : controller.deliver);
  } else if (changes && host && !isEmpty(changes)) {
    await push(host, changes, {
      contentOf: controller.contentOf,
      compresses,
      nonce: context.randomBytes(6).toString('hex'),
    });
  }
  const errors = [...list.errors, ...(comparison?.errors ?? [])];
  if (errors.length > 0) throw rsyncFailure(Status.partial, errors.map((error) => `${printable(error)}\n`).join(''));
  return options.has('quiet') ? [] : lines.map(printable);
}

/** Gives the lines that rsync would print. */
export async function transferFiles(transfer: OwnTransfer, context: Context): Promise<readonly string[]> {
  try {
    return await carryOut(transfer, context);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw rsyncFailure(error.syscall === 'mkdir' ? Status.fileSystem : Status.partial, error.message);
  }
}
