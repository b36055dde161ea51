// Finds a variable's definitions in the very layers in which a run looks it up.
import type { Layer, LayeredScope } from '../../engine/layers.ts';
import { isVaulted } from '../../formats/vault.ts';
import { groupsOf } from '../../inventory/graph.ts';
import type { LiveInventory } from '../../inventory/inventory.ts';
import { cached } from '../../utilities/cache.ts';
import type { Position } from '../../utilities/diagnostic.ts';
import { isFile, readSourceFile } from '../../utilities/files.ts';
import { partsOf } from '../../values/merge-trace.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, type Value, Vaulted } from '../../values/value.ts';
import type { Site } from '../environment.ts';
import { asLoaded } from '../model.ts';
import { allDependencies } from '../project.ts';
import type { Definition, Question } from './api.ts';

/** What holds for all variables of a dictionary, and of its parts. */
export interface Origin extends Partial<Pick<Definition, 'isHidden' | 'isUnknown' | 'isPossible'>> {
  readonly level: string;
  /** Where the dictionary holds evaluated values. */
  readonly written?: Dict | undefined;
  /** For those that have no position of their own. */
  readonly at?: Position | undefined;
}

type Found = Omit<Definition, 'verdict'> & {
  readonly owner: Layer;
  readonly value: Value;
  readonly isReplaced?: boolean;
};

const holdsVaulted = (value: Value): boolean =>
  value instanceof Vaulted || ((isList(value) || isDict(value)) && [...value.values()].some(holdsVaulted));

function levelOfFile(file: string | undefined): string {
  if (file === undefined) return 'inventory';
  return /(?:^|\/)(group_vars|host_vars)\/(?!.*\/(?:group|host)_vars\/)/.exec(file)?.[1] ?? 'vars plugin';
}

export class DefinitionFinder {
  /** Those of dictionaries that tasks made. */
  readonly origins = new Map<Layer, Origin>();
  private readonly vaultedFiles = new Map<string, boolean>();

  constructor(
    private readonly inventory: LiveInventory,
    private readonly mask: Question['mask'],
  ) {}

  private levelsAt({ project, lineage, view }: Site, hostName: string): Map<Layer, string> {
    const levels = new Map<Layer, string>();
    const name = (dicts: readonly Dict[], level: string) => {
      for (const dict of dicts) levels.set(dict, level);
    };
    const host = this.inventory.hostNamed(hostName);
    for (const group of [this.inventory.graph.all, ...groupsOf(host)])
      name([group.variables], `inventory, group ${group.name}`);
    name([host.variables], 'inventory, host');
    name([this.inventory.variables(hostName, [lineage.play.folder])], 'inventory');
    name([lineage.play.vars], 'play vars');
    name(lineage.vars, 'block or task vars');
    name(lineage.includeParams, 'include parameters');
    name([project.options.extraVars], 'extra vars');
    const included = view?.included.flatMap((expansion) => asLoaded(expansion).roles) ?? [];
    for (const named of [...lineage.play.roles, ...included, ...lineage.roles]) {
      for (const role of [...allDependencies(named), named]) {
        name([role.defaults], `role ${role.name}, defaults`);
        name([role.vars], `role ${role.name}, vars`);
        name([role.privateVars], `role ${role.name}, vars of its entry`);
        name([role.params], `role ${role.name}, parameters`);
      }
    }
    return levels;
  }

  private isInVaultedFile(file: string | undefined): boolean {
    return file !== undefined && cached(this.vaultedFiles, file, () => isFile(file) && isVaulted(readSourceFile(file)));
  }

  private findIn(given: Layer, name: string, levels: Map<Layer, string>, outer?: Origin): Found[] {
    const layer = given.source?.() ?? given;
    const level = levels.get(layer) ?? outer?.level ?? (isDict(layer) ? 'vars_files' : 'built in');
    const origin = this.origins.get(layer) ?? { ...outer, level };
    const parts = isDict(layer) ? partsOf(layer) : undefined;
    if (parts) {
      return parts.reduce((earlier: Found[], { entries, replaces }) => {
        const own = this.findIn(entries, name, levels, origin);
        return [
          ...(replaces && own.length > 0 ? earlier.map((each) => ({ ...each, isReplaced: true })) : earlier),
          ...own,
        ];
      }, []);
    }
    const value = layer.get(name);
    if (value === undefined) return [];
    const at = (isDict(layer) ? positionOf(layer, name) : undefined) ?? origin.at;
    const { isUnknown = false, isPossible = false } = origin;
    const isHidden = origin.isHidden || holdsVaulted(value) || this.isInVaultedFile(at?.file);
    // A plugin or a pipe may have given a secret.
    const shown = at?.line && isFile(at.file) ? value : this.mask(value);
    const written = origin.written?.get(name) ?? (isUnknown ? undefined : shown);
    return [
      {
        owner: layer,
        value,
        level: origin.level === 'inventory' ? levelOfFile(at?.file) : origin.level,
        at,
        written: isHidden ? undefined : written,
        isHidden,
        isUnknown,
        isPossible,
      },
    ];
  }

  /** The weakest first. One that stands at several levels, as a role's defaults do, is listed at its highest. */
  find(site: Site, scope: LayeredScope, host: string, name: string): Definition[] {
    const levels = this.levelsAt(site, host);
    const all = scope.levels.flatMap((layer) => this.findIn(layer, name, levels));
    const found = all.filter(({ owner }, index) => all.findLastIndex((other) => other.owner === owner) === index);
    const winner = found.findLastIndex(({ isPossible }) => !isPossible);
    const merges = site.project.options.settings.hashBehaviour === 'merge';
    const replaced = merges ? found.findLastIndex(({ value, isPossible }) => !isPossible && !isDict(value)) : winner;
    return found.map(({ owner: _, value: __, isReplaced, ...definition }, index) => {
      const below = index > replaced && !isReplaced ? 'merges' : 'loses';
      return { ...definition, verdict: index > winner ? 'may win' : index === winner ? 'wins' : below };
    });
  }
}
