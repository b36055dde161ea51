import { readFileSync } from 'node:fs';

/**
 * The text of a program or style sheet of ours, less any `#` comment that it starts with. The build puts that text in
 * place of each `embed(new URL('./FILE', import.meta.url))`, but looks only in files whose name ends in `source.ts`.
 */
export const embed = (file: URL): string => readFileSync(file, 'utf8').replace(/^(#.*\n)+/, '');
