import { basename, join, resolve } from 'node:path';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { isFolder, userPath } from '../../utilities/files.ts';
import type { Lineage } from '../model.ts';
import type { Project } from '../project.ts';

export interface RoleLocation {
  readonly shortName: string;
  readonly collection: string | undefined;
  readonly path: string;
}

function findInCollections(project: Project, name: string, collections: readonly string[]): RoleLocation | undefined {
  const [, named, rest] = /^(\w+\.\w+)\.([\w.]+)$/.exec(name) ?? [];
  const shortName = rest ?? name;
  for (const collection of named ? [named] : collections) {
    const home = project.findCollection(collection);
    const path = home && join(home, 'roles', ...shortName.split('.'));
    if (path && isFolder(path)) return { shortName, collection, path };
  }
  return undefined;
}

/** `neighbours` is the folder that holds the role whose dependency this is. */
export function findRole(
  project: Project,
  { play, collections }: Lineage,
  name: string,
  { at, neighbours }: { at: Position | undefined; neighbours: string | undefined },
): RoleLocation {
  const inCollection = findInCollections(project, name, collections);
  if (inCollection) return inCollection;
  const { settings } = project.options;
  const folders = [join(play.folder, 'roles'), ...settings.rolesPath, ...(neighbours ? [neighbours] : []), play.folder];
  const path = folders
    .map((folder) => resolve(folder, name))
    .find((place) => {
      // A role that appears here later would hide the one that is found further on.
      project.services.onLoad?.(place);
      return isFolder(place);
    });
  if (path) return { shortName: name, collection: undefined, path };
  const asPath = userPath(name, project.options);
  if (isFolder(asPath)) return { shortName: basename(asPath), collection: undefined, path: asPath };
  throw new DroverError(`The role '${name}' was not found in ${[...collections, ...folders].join(':')}`, {
    at,
    remedy: 'Install the role, or add its folder to roles_path.',
  });
}
