import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { readTextFile } from '../../host/files/text-file.ts';
import { followedBy, lastOutcome } from '../../host/plan.ts';
import { ask } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { linesOf } from '../../utilities/lines.ts';
import { split } from '../../values/strings.ts';
import { defineModule } from '../define.ts';

const selectionFile = '/etc/locale.gen';
const catalogFiles = ['/usr/share/i18n/SUPPORTED', '/usr/local/share/i18n/SUPPORTED'];
const listGenerated = sh`locale -a 2>/dev/null`;

/** `locale -a` spells a character set in lower case and without dashes: `de_DE.UTF-8` is `de_DE.utf8`. */
const asListed = (name: string) => name.replace(/\.[^@]*/, (charset) => charset.toLowerCase().replaceAll('-', ''));

export function notGenerated(names: readonly string[], listing: string): string[] {
  const generated = new Set(linesOf(listing).map(asListed));
  return names.filter((name) => !generated.has(asListed(name)));
}

const entryIn = (line: string) => line.replace(/^#?\s*/, '');
const localeIn = (line: string) => split(entryIn(line))[0] ?? '';

/** Comments the lines of these locales in or out. */
export const selectLocales = (text: string, names: readonly string[], isWanted: boolean): string =>
  text.replace(/^.+$/gm, (line) => (names.includes(localeIn(line)) ? `${isWanted ? '' : '# '}${entryIn(line)}` : line));

export const localeGen = defineModule({
  name: 'community.general.locale_gen',
  options: {
    name: { type: 'list', elements: 'str', required: true },
    state: { default: 'present', choices: ['absent', 'present'] },
  },
  async plan({ name: names, state }, { target }) {
    const file = await readTextFile(target, selectionFile, { generated: listGenerated });
    if (!file.exists) throw new NotNative(`The native locale_gen module needs ${selectionFile}.`);
    const result = { name: names, mechanism: 'glibc', ubuntu_mode: false };
    const lacking = notGenerated(names, file.probes.generated ?? '');
    if (lacking.length > 0) {
      const { catalog } = await ask(target, { catalog: sh`cat ${catalogFiles}` });
      const known = new Set(linesOf(catalog.stdout).map(localeIn));
      const unknown = lacking.filter((name) => !known.has(name)).join(', ');
      if (unknown) {
        throw new ModuleFailure(`The following locales you have entered are not available on your system: ${unknown}`);
      }
    }
    const isWanted = state === 'present';
    const wereThere = lacking.length === 0;
    if (wereThere === isWanted) return { result };
    const generation = [{ script: sh`locale-gen` }, { script: listGenerated }];
    return {
      work: () => followedBy(file.replaceWith(selectLocales(file.text, names, isWanted)), generation),
      result,
      // As in Ansible, only a locale that really came or went counts as a change.
      changed: false,
      done: (applied) => ({
        changed: (notGenerated(names, lastOutcome(applied).stdout).length === 0) !== wereThere,
      }),
    };
  },
});
