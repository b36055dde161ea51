import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { carriedRuntimes, type Runtime } from '../../config/runtimes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isFile } from '../../utilities/files.ts';

const [name, file] = ['ruby', 'ruby.wasm'];

/** Where the build puts it, or else where it comes from. */
function ownCopy(): Buffer {
  const built = join(import.meta.dirname, '../runtimes', name, file);
  const installed = join(import.meta.dirname, '../../../node_modules/@ruby/3.2-wasm-wasi/dist/ruby+stdlib.wasm');
  return readFileSync(isFile(built) ? built : installed);
}

export const rubyRuntime = (): Runtime => ({ name, files: new Map([[file, ownCopy()]]) });

export async function readInterpreter(): Promise<Buffer> {
  const carried = carriedRuntimes();
  if (!carried) return ownCopy();
  const fetch = carried.get(name);
  if (fetch) return readFileSync(join(await fetch(), file));
  throw new DroverError('The manifest needs Ruby, which did not come along to the stack', {
    remedy: "Ruby travels if a module has a Ruby function, or if a manifest's text calls template or inline_template.",
  });
}
