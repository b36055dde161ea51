import { type IniSection, interpolateIni, parseIni } from '../../formats/ini.ts';
import { JsonError, parseJson } from '../../formats/json.ts';
import { usersEnvironment } from '../../host/commands.ts';
import { expandedWord } from '../../host/expansion.ts';
import { sh } from '../../transport/script.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Dict, Value } from '../../values/value.ts';
import { type Collector, heading } from './survey.ts';

function iniFacts(sections: Map<string, IniSection>): Dict {
  const facts: Dict = new Map();
  for (const [name, section] of sections) {
    if (name === 'DEFAULT') continue;
    facts.set(name, new Map(Array.from(section, ([key, entry]) => [key, interpolateIni(entry, section)])));
  }
  return facts;
}

function parseFact(file: string, text: string, complain: (message: string) => string): Value {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
  }
  let sections: Map<string, IniSection> | undefined;
  try {
    sections = parseIni(text, { file });
    return iniFacts(sections);
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    if (!sections) return complain(`error loading facts as JSON or ini - please check content: ${file}`);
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
(${usersEnvironment}; exec "$drover_file") 2>|"$DROVER_TMP/fact-error" || { drover_rc=$?; ${heading(sh`"failure:$drover_file"`)}; printf 'rc: %s, err: ' $drover_rc; cat "$DROVER_TMP/fact-error"; }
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
