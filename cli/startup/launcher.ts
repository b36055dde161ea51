#!/usr/bin/env node
// The `drover` program. The build fills in `built`.
import { join } from 'node:path';
import { startingLink } from './links.ts';

declare const built: { readonly version: string; readonly id: string; readonly main: string };

const link = startingLink();
// The rest of the program sees a link's command as if it had been typed, and `--version` as a command of its own.
if (link && process.argv.includes('--version')) process.argv.splice(2, Infinity, '--version', built.version);
else if (link) process.argv.splice(2, 0, link.command);

if (!link && process.argv.slice(2, 4).includes('--version')) {
  // Setting up process.stdout would take longer than all the rest.
  require('node:fs').writeSync(1, `drover ${built.version}\n`);
} else {
  const { runChunks }: typeof import('./chunks.ts') = require('./chunks.ts');
  runChunks({ ...built, folder: join(__dirname, 'lib') }, require);
}
