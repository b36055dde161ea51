import { lstatSync, readdirSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { ModuleFailure } from '../../../host/failure.ts';
import { joinPath } from '../../../host/files/names.ts';
import { refuseLeftOut } from '../../../utilities/left-out.ts';

/** A folder's content, under names relative to the destination. Each folder comes before what it holds. */
export interface Tree<File> {
  readonly folders: string[];
  readonly files: (File & { readonly name: string; readonly mode: number })[];
  readonly links: { readonly name: string; readonly text: string }[];
}

/** Walks a folder of the controller. A link stays one if it is not followed, leads nowhere or closes a circle. */
export function walkSource(root: string, prefix: string, followLinks: boolean): Tree<{ readonly path: string }> {
  const tree: Tree<{ path: string }> = { folders: [], files: [], links: [] };
  const identity = ({ dev, ino }: Stats) => `${dev}:${ino}`;
  const reach = (link: string) => {
    try {
      return statSync(link);
    } catch {
      return undefined;
    }
  };

  function visit(path: string, name: string, above: readonly string[]): void {
    refuseLeftOut(path);
    const own = lstatSync(path);
    const status = own.isSymbolicLink() && followLinks ? reach(path) : own;
    if (!status || status.isSymbolicLink() || above.includes(identity(status))) {
      tree.links.push({ name, text: readlinkSync(path) });
    } else if (status.isDirectory()) {
      if (name !== '') tree.folders.push(name);
      const inside = [...above, identity(status)];
      for (const entry of readdirSync(path).sort()) visit(join(path, entry), joinPath(name, entry), inside);
    } else if (status.isFile()) tree.files.push({ name, path, mode: status.mode & 0o7777 });
    else throw new ModuleFailure(`${path} is not a file, a folder or a link, and cannot be copied.`);
  }

  try {
    visit(prefix === '' ? `${root}/` : root, prefix, []);
  } catch (error) {
    if (error instanceof Error && 'code' in error)
      throw new ModuleFailure(`could not read src=${root}: ${error.message}`);
    throw error;
  }
  return tree;
}
