import { sh } from '../../transport/script.ts';
import { DroverError } from '../../values/diagnostic.ts';
import { JsonError, parseJson } from '../../values/json.ts';
import type { Dict, Value } from '../../values/value.ts';
import { expandedWord } from '../paths.ts';
import { type Collector, heading } from './survey.ts';

const deepestReference = 10;
const longestValue = 1_000_000;

/** Expands `%(name)s` and `%%`. Any other `%` is a fault, as it is to Python's configparser. */
function interpolated(section: ReadonlyMap<string, string>): Dict {
  const expand = (text: string, depth: number): string => {
    const expanded = text.replace(/%(?:(%)|\(([^)]+)\)s)?/g, (written, percent?: string, name?: string) => {
      const referred = name === undefined ? undefined : section.get(name.toLowerCase());
      if (percent) return percent;
      if (referred === undefined || depth > deepestReference) throw new DroverError(`cannot expand "${written}"`);
      return expand(referred, depth + 1);
    });
    if (depth > 1 && expanded.length > longestValue) throw new DroverError('a value grows too long');
    return expanded;
  };
  return new Map([...section].map(([name, value]) => [name, expand(value, 1)]));
}

/** As Python's configparser: lower-case names, indented continuations, inherited defaults. Undefined if it is not INI. */
function parseIni(text: string): Dict | undefined {
  const sections = new Map<string, Map<string, string>>();
  let section: Map<string, string> | undefined;
  let last: { name: string; indent: number } | undefined;
  for (const line of text.split('\n').filter((candidate) => !/^\s*([#;]|$)/.test(candidate))) {
    const indent = line.search(/\S/);
    const title = /^\[(.+)\]/.exec(line.trim())?.[1];
    const [, key, value = ''] = /^([^=:]+)[=:](.*)$/.exec(line.trim()) ?? [];
    if (section && last && indent > last.indent) section.set(last.name, `${section.get(last.name)}\n${line.trim()}`);
    else if (title !== undefined) {
      section = sections.get(title) ?? new Map();
      sections.set(title, section);
      last = undefined;
    } else if (section && key !== undefined) {
      last = { name: key.trim().toLowerCase(), indent };
      section.set(last.name, value.trim());
    } else return undefined;
  }
  const defaults = sections.get('DEFAULT') ?? [];
  sections.delete('DEFAULT');
  return new Map([...sections].map(([name, entries]) => [name, interpolated(new Map([...defaults, ...entries]))]));
}

function parseFact(file: string, text: string, complain: (message: string) => string): Value {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
  }
  try {
    return parseIni(text) ?? complain(`error loading facts as JSON or ini - please check content: ${file}`);
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    return complain(`error loading facts as ini - please check content: ${file} (${error.message})`);
  }
}

export const localFacts: Collector = {
  needs: ({ factPath }) => ({
    commands: {
      local: sh`for drover_file in ${expandedWord(factPath)}/*.fact; do
if [ -L "$drover_file" ] && [ ! -e "$drover_file" ]; then ${heading(sh`"fact:$drover_file"`)}; ${heading(sh`"dangling:$drover_file"`)}; echo yes; fi
[ -f "$drover_file" ] || continue
${heading(sh`"fact:$drover_file"`)}
if [ -x "$drover_file" ]; then
(LC_ALL=$locale; [ -n "$LC_ALL" ] || unset LC_ALL; exec "$drover_file") 2>|"$DROVER_TMP/fact-error" || { drover_rc=$?; ${heading(sh`"failure:$drover_file"`)}; printf 'rc: %s, err: ' $drover_rc; cat "$DROVER_TMP/fact-error"; }
else cat "$drover_file"; fi
done`,
    },
  }),
  collect(survey, _known, warn) {
    const facts: Dict = new Map();
    const complain = (message: string) => {
      warn(message);
      return message;
    };
    for (const [file = '', name = ''] of survey.matching(/^fact:(.*\/(.*)\.fact)$/)) {
      if (survey.text(`dangling:${file}`) !== undefined) {
        facts.set(name, complain(`Could not stat fact (${file}): the link leads nowhere`));
        continue;
      }
      const failure = survey.text(`failure:${file}`);
      const fact = failure
        ? complain(`Failure executing fact script (${file}), ${failure}`)
        : parseFact(file, survey.text(`fact:${file}`) ?? '', complain);
      facts.set(name, fact);
    }
    return { local: facts };
  },
};
