import { posix } from 'node:path';
import {
  Directory,
  File,
  type Inode,
  OpenDirectory,
  OpenFile,
  PreopenDirectory,
  wasi,
} from '@bjorn3/browser_wasi_shim';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { FileView } from '../api.ts';

const writing = wasi.OFLAGS_CREAT | wasi.OFLAGS_TRUNC;

function refuseWriting(path: string): never {
  throw new DroverError(`Ruby code cannot write files, and tried to change /${path}`, {
    remedy: 'Have it return the text, and manage the file with a resource.',
  });
}

const emptyNode = (kind: 'file' | 'folder'): Inode => (kind === 'file' ? new File([]) : new Directory([]));

/** The folder `/` of the machine. It shows a view, to be read only. */
export class RootFolder extends PreopenDirectory {
  constructor(private readonly view: () => FileView) {
    super('/', new Map());
  }

  override path_filestat_get(_flags: number, written: string) {
    const found = this.view().stat(posix.resolve('/', written));
    if (!found) return { ret: wasi.ERRNO_NOENT, filestat: null };
    const filestat = emptyNode(found.kind).stat();
    filestat.size = BigInt(found.size);
    return { ret: 0, filestat };
  }

  override path_open(_flags: number, written: string, how: number, rights: bigint) {
    const [view, path] = [this.view(), posix.resolve('/', written)];
    const wantsFolder = (how & wasi.OFLAGS_DIRECTORY) !== 0;
    if (how & writing || (!wantsFolder && rights & BigInt(wasi.RIGHTS_FD_WRITE))) refuseWriting(written);
    const kind = view.stat(path)?.kind;
    if (!kind) return { ret: wasi.ERRNO_NOENT, fd_obj: null };
    if (kind === 'file' && wantsFolder) return { ret: wasi.ERRNO_NOTDIR, fd_obj: null };
    if (kind === 'file') return { ret: 0, fd_obj: new OpenFile(new File(view.read(path), { readonly: true })) };
    const entries = view.list(path).flatMap((name): [string, Inode][] => {
      const inner = view.stat(posix.join(path, name));
      return inner ? [[name, emptyNode(inner.kind)]] : [];
    });
    return { ret: 0, fd_obj: new OpenDirectory(new Directory(entries)) };
  }

  /** A link is shown as what it leads to. */
  override path_readlink = () => ({ ret: wasi.ERRNO_INVAL, data: null });
  override path_create_directory = refuseWriting;
  override path_unlink = refuseWriting;
  override path_unlink_file = refuseWriting;
  override path_remove_directory = refuseWriting;
  override path_link = refuseWriting;
  override path_filestat_set_times = (_flags: number, path: string) => refuseWriting(path);
}
