import { shortPluginName } from '../../config/option.ts';
import { secretName } from '../../formats/secrets.ts';
import type { Value } from '../../values/value.ts';

/** These give names of files, or rearrange what the project already has. Any other, the user's own too, may give a secret. */
const harmless = new Set(
  `cartesian config dict fileglob filetree first_found flattened indexed_items inventory_hostnames items list nested
  random_choice sequence subelements template together varnames vars`.split(/\s+/),
);

const everydayVariable = /^(HOME|USER|LOGNAME|PATH|PWD|SHELL|LANG|TERM|TMPDIR|TZ)$/;

const setting = /^[ \t]*(?:export )?["']?([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\s"'].{3,}?)["']?,?\r?$/gm;
const urlPassword = /:\/\/[^\s:/@]*:([^\s/@]+)@/g;

/** A token has a file to itself. Other files are configuration, whose diffs the history should show, less its passwords. */
function secretsInFile(content: Value): Value[] {
  if (typeof content !== 'string') return [];
  if (!content.trim().includes('\n') || content.includes('PRIVATE KEY')) return [content];
  const settings = [...content.matchAll(setting)].flatMap(([, name = '', value = '']) =>
    secretName.test(name) && !/^(true|false|none|null)$/i.test(value) ? [value] : [],
  );
  return [...settings, ...Array.from(content.matchAll(urlPassword), ([, password = '']) => password)];
}

/** Those of a lookup's answers that may be secrets. */
export function secretsAmong(found: Value[], lookup: string, terms: readonly Value[]): Value[] {
  const name = shortPluginName(lookup).replace(/^community\.general\./, '');
  if (name === 'file') return found.flatMap(secretsInFile);
  if (name === 'env') return found.filter((_, index) => !everydayVariable.test(String(terms[index])));
  return harmless.has(name) ? [] : found;
}
