import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

/** An esbuild plugin. A mutation `{ file, from, to }` takes a safeguard out of the source. */
export const mutating = (mutations) => ({
  name: 'mutate',
  setup(builder) {
    for (const file of new Set(mutations.map((mutation) => mutation.file))) {
      builder.onLoad({ filter: new RegExp(`${file}$`) }, ({ path }) => {
        let contents = readFileSync(path, 'utf8');
        for (const { from, to } of mutations.filter((mutation) => mutation.file === file)) {
          assert.ok(contents.includes(from), `${file} no longer holds "${from}"`);
          contents = contents.replace(from, to);
        }
        return { contents, loader: 'ts' };
      });
    }
  },
});
