import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { UndefinedError } from '../../shared/template/undefined.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { pyRepr } from '../../shared/values/text.ts';
import { templating } from './harness.ts';

// Each case holds what ansible-core 2.20.3 gave. Known differences are in docs/differences.md.
for (const name of ['evaluation', 'language']) {
  const { variables, cases } = JSON.parse(readFileSync(new URL(`fixtures/${name}.json`, import.meta.url), 'utf8'));
  const scope = templating(variables, { isAuthored: (text) => variables.includes(`"${text}"`) });
  for (const { template, condition, gives, fails } of cases) {
    test(`${name}: ${JSON.stringify(template ?? `when: ${condition}`).slice(0, 100)}`, async () => {
      const result = template === undefined ? scope.condition(condition) : scope.render(template);
      if (fails) await assert.rejects(result, fails === 'undefined' ? UndefinedError : DroverError);
      else assert.equal(pyRepr(await result), gives);
    });
  }
}
