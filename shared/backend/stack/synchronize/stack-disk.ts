// Shows `synchronize` the working copy as the user's own disk. Times are kept on the copy itself. Owners and modes
// cannot be, as a function is not root and must be able to read its files, so they are kept here.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Account, Adjustment, Entry } from '../../../modules/synchronize/api.ts';
import { type ControllerDisk, ownDisk, ownerNames } from '../../../modules/synchronize/controller-disk.ts';
import type { FileWrite } from '../../../run/api.ts';
import { isWithin } from '../../../utilities/files.ts';
import type { Mirror } from '../mirror.ts';
import { statLink } from '../paths.ts';
import { type Originals, restoreTimes } from './originals.ts';

type AttributeWrite = Extract<FileWrite, { kind: 'attributes' }>;

interface Copy {
  readonly mirror: Mirror;
  readonly leftOut: ReadonlyMap<string, string>;
  whyMissing(path: string): string | undefined;
}

const modeOnCopy = (mode: number, isFolder: boolean) => (mode & 0o777) | (isFolder ? 0o700 : 0o400);

export class StackDisk implements ControllerDisk {
  private readonly known: Map<string, Omit<Adjustment, 'name'>>;
  private readonly partial: ReadonlySet<string>;
  private readonly user: Account;
  private readonly namesOf: ReturnType<typeof ownerNames>;
  private readonly unsent: AttributeWrite[] = [];

  constructor(
    private readonly copy: Copy,
    originals: Originals,
  ) {
    const { files, partial, account } = originals;
    restoreTimes(originals, copy.mirror, 'folders');
    this.known = new Map(
      Object.entries(files).map(([path, [kind, mode, uid, gid]]) => [path, { kind, mode, uid, gid }]),
    );
    this.partial = new Set(partial);
    this.user = { ...account, users: new Map(account.users), groups: new Map(account.groups) };
    this.namesOf = ownerNames(this.user);
  }

  /** Local commands keep their scratch files in the function's own /tmp. */
  place(path: string): string {
    const inCopy = this.copy.mirror.here(path);
    return isWithin('/tmp', path) && !statLink(inCopy) && !this.isInCopy(path) && existsSync(path) ? path : inCopy;
  }

  private isInCopy(path: string): boolean {
    return this.known.has(resolve(path, '..'));
  }

  usersPath(place: string): string {
    return this.copy.mirror.atHome(place);
  }

  resolve(path: string): string | undefined {
    const real = ownDisk.resolve(this.place(path));
    return real !== undefined && (isWithin(this.copy.mirror.root, real) || isWithin('/tmp', real))
      ? this.usersPath(real)
      : undefined;
  }

  /** The path under which the bundle has it, where links on the way are resolved. */
  private keyOf(path: string): string {
    if (this.known.has(path)) return path;
    const [, folder = '', name = ''] = /^(.*)\/([^/]*)$/s.exec(path) ?? [];
    return resolve(this.resolve(folder || '/') ?? folder, name);
  }

  entryAt(path: string): Entry | undefined {
    const found = ownDisk.entryAt(this.place(path));
    if (!found) return undefined;
    const key = this.keyOf(path);
    const [known, place] = [this.known.get(key), this.copy.mirror.here(key)];
    const whyMissing = this.copy.leftOut.has(place) ? this.copy.whyMissing(place) : undefined;
    if (whyMissing) return { ...found, kind: known?.kind ?? 'file', linkText: undefined, whyMissing };
    const { uid = this.user.uid, gid = this.user.memberOf[0] ?? 0, mode = found.mode } = known ?? {};
    return {
      ...found,
      uid,
      gid,
      ...this.namesOf(uid, gid),
      mode: modeOnCopy(mode, found.kind === 'directory') === found.mode ? mode : found.mode,
      linkText: found.linkText && this.usersPath(found.linkText),
      whyMissing: this.partial.has(key)
        ? `Only a part of ${key} was sent to the stack. Name the folder without a template, or run without --stack.`
        : undefined,
    };
  }

  account(): Account {
    return this.user;
  }

  adjust(path: string, { mode, uid, gid, modified }: Adjustment): void {
    const write = { kind: 'attributes', path: this.keyOf(path), mode, uid, gid, modified } as const;
    this.adopt(write);
    this.unsent.push(write);
  }

  /** Also for what another executor has set. */
  adopt({ path, mode, uid, gid, modified }: AttributeWrite): void {
    const [place, old] = [this.copy.mirror.here(path), this.known.get(path)];
    const kind = ownDisk.entryAt(place)?.kind;
    if (kind === undefined) return;
    ownDisk.adjust(place, {
      name: '.',
      kind,
      modified,
      mode: mode === undefined ? mode : modeOnCopy(mode, kind === 'directory'),
    });
    this.known.set(path, { kind, mode: mode ?? old?.mode, uid: uid ?? old?.uid, gid: gid ?? old?.gid });
  }

  /** They must follow the writes that make their files. */
  takeWrites(): AttributeWrite[] {
    return this.unsent.splice(0);
  }
}
