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
const allowed = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

/** The start of a page that may load nothing, and may run only `script`. */
export function pageHead(title: string, style: string, script?: string): string {
  const scripts = script === undefined ? '' : `script-src ${allowed(script)}; `;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; ${scripts}style-src ${allowed(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${style}</style>`;
}

export const pageStyle = embed(new URL('./style.css', import.meta.url));
