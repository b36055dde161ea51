import type { Settings } from '../../shared/config/settings.ts';
import type { Renderer } from './renderer.ts';
import { chooseColours, warn } from './terminal.ts';

export const isMinimalCallback = (callback: string): boolean => /(^|\.)(minimal|oneline)$/.test(callback);

export function useColours(settings: Settings): void {
  const isSet = (name: string) => settings.raw.get(name) === true;
  chooseColours({ noColor: isSet('ANSIBLE_NOCOLOR'), forceColor: isSet('ANSIBLE_FORCE_COLOR') });
}

/** The output of Ansible's stdout callback of that name. */
export async function chooseRenderer(callback: string, settings: Settings): Promise<Renderer> {
  useColours(settings);
  const name = callback.split('.').at(-1);
  if (name === 'json') return (await import('./json.ts')).jsonRenderer();
  if (isMinimalCallback(callback)) return (await import('./minimal.ts')).minimalRenderer(settings, name === 'oneline');
  if (name === 'yaml')
    return (await import('./default.ts')).defaultRenderer({ ...settings, callbackResultFormat: 'yaml' });
  if (name !== 'default') warn(`The stdout callback "${callback}" is not supported, so the default output is used.`);
  return (await import('./default.ts')).defaultRenderer(settings);
}
