import type { Settings } from '../../shared/config/settings.ts';
import type { CallbackChoice } from '../../shared/requests/callbacks/choice.ts';
import type { PluginOutput } from '../../shared/requests/callbacks/plugins.ts';
import type { Renderer } from './renderer.ts';
import { chooseColours, hasColours, passOn, warn, width } from './terminal.ts';

export const isMinimalCallback = (callback: string): boolean => /(^|\.)(minimal|oneline)$/.test(callback);

export function useColours(settings: Settings): void {
  const isSet = (name: string) => settings.raw.get(name) === true;
  chooseColours({ noColor: isSet('ANSIBLE_NOCOLOR'), forceColor: isSet('ANSIBLE_FORCE_COLOR') });
}

/** The output of Ansible's stdout callback of that name. */
export async function chooseRenderer(callback: string, settings: Settings): Promise<Renderer> {
  useColours(settings);
  const name = callback.split('.').at(-1);
  if (name === 'json') return Object.assign((await import('./json.ts')).jsonRenderer(), { isForPrograms: true });
  if (isMinimalCallback(callback)) return (await import('./minimal.ts')).minimalRenderer(settings, name === 'oneline');
  if (name === 'yaml')
    return (await import('./default.ts')).defaultRenderer({ ...settings, callbackResultFormat: 'yaml' });
  if (name !== 'default') warn(`The stdout callback "${callback}" was not found, so the default output is used.`);
  return (await import('./default.ts')).defaultRenderer(settings);
}

/** The output of a run that this command starts or resumes. `main` is left out if a plugin prints the results. */
export async function runOutput(
  main: Renderer | undefined,
  aggregates: CallbackChoice['aggregates'],
  settings: Settings,
): Promise<Renderer> {
  const flush = () => main?.flush?.();
  const renderers = main ? [main] : [];
  for (const name of aggregates) {
    const { profileTasks, timer } = await import('./timing.ts');
    renderers.push(name === 'timer' ? timer() : profileTasks(settings, flush));
  }
  const show: Renderer = (event) => {
    for (const render of renderers) render(event);
  };
  return Object.assign(show, main, { flush, isLeftToPlugin: !main });
}

export async function startLog({ logPath }: Settings): Promise<void> {
  if (logPath !== undefined) (await import('./log-file.ts')).logTo(logPath);
}

/** `keepsStdout`: standard output is for `--json` alone. */
export const pluginOutput = (flush: () => void, keepsStdout: boolean): PluginOutput => ({
  hasColours: hasColours(),
  width: width(),
  write(stream, bytes) {
    flush();
    passOn(keepsStdout ? 'stderr' : stream, bytes);
  },
});
