import { createHash } from 'node:crypto';
import { embed } from '../../../shared/utilities/embed.ts';

/** One script, in parts. Each may use what the ones before it define. */
export const pageScript = [
  "'use strict';",
  embed(new URL('./run.js', import.meta.url)),
  embed(new URL('./grid.js', import.meta.url)),
  embed(new URL('./sections.js', import.meta.url)),
].join('\n');

/** How a page's content policy names its one script or style. */
export const allowed = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

export const pageStyle = embed(new URL('./style.css', import.meta.url));
