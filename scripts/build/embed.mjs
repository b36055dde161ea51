import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const call = /embed\(new URL\('([^']+)', import\.meta\.url\)\)/g;

/** Does at build time what `shared/utilities/embed.ts` does when the source is run as it is. */
export const embedFiles = {
  name: 'embed-files',
  setup(build) {
    build.onLoad({ filter: /[\\/](shared|cli)[\\/].*source\.ts$/ }, ({ path }) => {
      const textOf = (name) => readFileSync(new URL(name, pathToFileURL(path)), 'utf8').replace(/^(#.*\n)+/, '');
      const contents = readFileSync(path, 'utf8').replace(call, (_, name) => JSON.stringify(textOf(name)));
      return { contents, loader: 'ts' };
    });
  },
};
