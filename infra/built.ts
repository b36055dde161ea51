import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DroverError } from '../shared/utilities/diagnostic.ts';

/** The path of something that the build makes. */
export function built(name: 'lambda' | 'drover.cjs'): string {
  const path = join(process.env.DROVER_DIST ?? fileURLToPath(new URL('../dist', import.meta.url)), name);
  if (!existsSync(path)) throw new DroverError(`${path} does not exist. Run "npm run build" first.`);
  return path;
}
