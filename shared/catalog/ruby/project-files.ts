import { DroverError } from '../../utilities/diagnostic.ts';
import { isWithin, type LoadListener, listFolder, readSourceFile, statIfPresent } from '../../utilities/files.ts';
import type { FileView } from '../api.ts';

/** Ruby looks here for its own libraries. */
const rubysOwn = /^\/(usr\/local\/lib\/ruby|bundle)(\/|$)/;

/** These folders of the controller. The rest is refused: a stack lacks it, and it holds the process's own secrets. */
export function projectFiles(folders: readonly string[], onRead?: LoadListener): FileView {
  function check(path: string): string {
    if (folders.some((folder) => isWithin(folder, path))) return path;
    throw new DroverError(`Ruby code asked for ${path}, which lies outside the environment and its modules`, {
      remedy: 'Move the file into a module, or give its content in Hiera.',
    });
  }
  return {
    stat(path) {
      if (rubysOwn.test(path)) return undefined;
      if (folders.some((folder) => folder !== path && isWithin(path, folder))) return { kind: 'folder', size: 0 };
      const status = statIfPresent(check(path));
      if (status?.isDirectory()) return { kind: 'folder', size: 0 };
      return status?.isFile() ? { kind: 'file', size: status.size } : undefined;
    },
    read(path) {
      const bytes = readSourceFile(check(path));
      onRead?.(path, bytes);
      return bytes;
    },
    list: (path) => listFolder(check(path)),
  };
}

/** The host's files, but for the modules' Ruby libraries, which stay the controller's. */
export function withLibraries(host: FileView, libraries: readonly string[], onRead?: LoadListener): FileView {
  const own = projectFiles(libraries, onRead);
  const viewOf = (path: string) =>
    libraries.some((folder) => isWithin(folder, path)) || rubysOwn.test(path) ? own : host;
  return {
    stat: (path) => (libraries.some((folder) => isWithin(path, folder)) ? own : viewOf(path)).stat(path),
    read: (path) => viewOf(path).read(path),
    list: (path) => viewOf(path).list(path),
  };
}
