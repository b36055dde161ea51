import { shortPluginName } from '../config/option.ts';
import { once } from '../utilities/cache.ts';
import type { Module, Traits } from './api.ts';
import { commonRedirects } from './bridge/known-names.ts';
import { commandModules } from './commands/index.ts';
import { type EarlyTraits, earlyTraits } from './early-traits.ts';
import { fileModules } from './files/index.ts';
import { networkModules } from './network/index.ts';
import { packageModules } from './packages/index.ts';
import { systemModules } from './system/index.ts';
import { waitingModules } from './waiting/index.ts';

type Loader = () => Promise<Module>;

function withEarlyTraits(name: string, load: Loader): Loader {
  const early = earlyTraits.get(shortPluginName(name));
  if (!early) return load;
  return once(async () => {
    const module = await load();
    return { ...module, traits: { ...module.traits, ...early } };
  });
}

/** By full name. A module's code is loaded when it first runs. */
export const nativeModules: ReadonlyMap<string, Loader> = new Map(
  Object.entries({
    ...commandModules,
    ...fileModules,
    ...networkModules,
    ...packageModules,
    ...systemModules,
    ...waitingModules,
  }).map(([name, load]) => [name, withEarlyTraits(name, load)]),
);

/** The full name that a name usually means. */
export function usualName(written: string): string {
  const name = shortPluginName(written);
  return name.includes('.') ? name : (commonRedirects.get(name) ?? `ansible.builtin.${name}`);
}

/**
 * Those of the native module that a name usually means. Unlike `ResolvedModule.traits`, it serves for a name outside any
 * known task, and for what also holds of a project's own plugin in that module's place.
 */
export async function usualTraits(written: string): Promise<Traits & EarlyTraits> {
  const load = nativeModules.get(usualName(written));
  return (await load?.())?.traits ?? {};
}
