import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { catalogJson } from '../../shared/catalog/catalog-json.ts';
import { createCompiler } from '../../shared/catalog/compiler.ts';
import { parseJson } from '../../shared/formats/json.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import type { Dict } from '../../shared/values/value.ts';

// Each expected.json was recorded from Puppet 7.

interface Printed {
  name: string;
  classes: string[];
  edges: { source: string; target: string }[];
  resources: { type: string; title: string; tags: string[]; exported: boolean; parameters?: object }[];
}

const root = fileURLToPath(new URL('../catalogs', import.meta.url));
const isScaffolding = (ref: string) => /^(Stage\[.*|Class\[(main|Settings)\])$/.test(ref);

function summarize({ name, classes, resources, edges }: Printed) {
  const sources = (ref: string) => edges.filter(({ target }) => target === ref).map(({ source }) => source);
  return {
    exit: 0,
    name,
    classes: classes.filter((className) => className !== 'settings').sort(),
    resources: resources.flatMap(({ type, title, parameters = {}, tags, exported }) => {
      const ref = `${type}[${title}]`;
      const containers = sources(ref).filter((source) => !isScaffolding(source));
      return isScaffolding(ref)
        ? []
        : [{ type, title, parameters, tags: tags.sort(), exported, in: containers.sort() }];
    }),
  };
}

for (const name of readdirSync(root)) {
  const cwd = join(root, name);
  const read = (file: string) => readFileSync(join(cwd, file), 'utf8');
  const { about, node, args = [], error: words, at } = JSON.parse(read('case.json'));
  test(`${name}: ${about}`, async () => {
    const text = { type: 'string' } as const;
    const { values } = parseArgs({ args, options: { modulepath: text, enc: text, 'hiera-config': text } });
    const compiler = createCompiler({
      manifest: 'site.pp',
      modulepath: values.modulepath?.split(':'),
      hieraConfig: values['hiera-config'],
      enc: values.enc,
      cwd,
      env: process.env,
      warn() {},
    });
    const compiling = compiler.compile({ node, facts: parseJson(read('facts.json')) as Dict, exported: [] });
    const expected = JSON.parse(read('expected.json'));
    if (!words) return assert.deepEqual(summarize(JSON.parse(catalogJson(await compiling, '1'))), expected);
    await assert.rejects(compiling, (error) => {
      assert.ok(error instanceof DroverError);
      for (const word of words) assert.ok(error.message.toLowerCase().includes(word.toLowerCase()), error.message);
      const place = expected.at ?? at;
      if (place) assert.equal(`${basename(error.at?.file ?? '')}:${error.at?.line}`, place);
      return true;
    });
  });
}
