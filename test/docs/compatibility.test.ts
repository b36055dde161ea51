import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { strategies } from '../../shared/config/settings.ts';
import { inventoryPlugins } from '../../shared/inventory/plugins/sources.ts';
import { nativeModules } from '../../shared/modules/native.ts';
import { controllerActions } from '../../shared/playbook/actions/index.ts';
import { keywordsOf } from '../../shared/playbook/load/keywords.ts';
import { metaActions } from '../../shared/playbook/load/meta-task.ts';
import { filters } from '../../shared/template/filters/index.ts';
import { lookups } from '../../shared/template/lookups/index.ts';
import { tests } from '../../shared/template/tests/index.ts';
import { connectionKinds } from '../../shared/transport/kinds.ts';

const page = readFileSync(new URL('../../docs/compatibility.md', import.meta.url), 'utf8');

/** A section's table: for each first cell, the names in backticks in the second. */
function tableUnder(heading) {
  const section = page.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`));
  const rows = [...section.matchAll(/^\| (.+?) +\| (.*`.*) \|$/gm)];
  return new Map(rows.map(([, label, cell]) => [label, [...cell.matchAll(/`(.+?)`/g)].map(([, name]) => name)]));
}

const assertSameNames = (listed, registered) => assert.deepEqual([...listed].sort(), [...registered].sort());

/** Full names, without the short and ansible.netcommon ones that only lead to another collection's plugin. */
function fullNames(registry) {
  const isRedirect = ([name, plugin]) =>
    (name.startsWith('ansible.netcommon.') || !name.includes('.')) &&
    [...registry].some(
      ([other, same]) => same === plugin && other !== name && other.endsWith(`.${name.split('.').at(-1)}`),
    );
  return [...registry]
    .filter((entry) => !isRedirect(entry))
    .map(([name]) => (name.includes('.') ? name : `ansible.builtin.${name}`));
}

const byCollection = { 'Native modules': nativeModules, Filters: filters, Tests: tests, Lookups: lookups };
for (const [heading, registry] of Object.entries(byCollection)) {
  test(`the page lists exactly the ${heading.toLowerCase()}`, () => {
    const listed = [...tableUnder(heading)].flatMap(([collection, names]) =>
      names.map((name) => `${collection}.${name}`),
    );
    assertSameNames(listed, fullNames(registry));
  });
}

const language = {
  'Controller actions': controllerActions.keys(),
  'Meta actions': metaActions,
  'Loop control': keywordsOf.loop_control,
  Strategies: strategies,
  Connections: [...connectionKinds.keys()].filter((name) => !name.includes('.')),
  'Inventory plugins': inventoryPlugins.keys(),
};
for (const [kind, registered] of Object.entries(language)) {
  test(`the page lists exactly the ${kind.toLowerCase()}`, () => {
    assertSameNames(tableUnder('Language').get(kind), registered);
  });
}

for (const places of [['play'], ['role'], ['block'], ['task'], ['handler', 'task']]) {
  test(`the page lists exactly the keywords of a ${places[0]}`, () => {
    const table = tableUnder('Keywords');
    const listed = ['All five', ...places].flatMap((place) => table.get(place));
    assertSameNames(listed, keywordsOf[places[0]]);
  });
}
