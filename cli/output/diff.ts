import { type Colour, paint } from './terminal.ts';

const lineColours: Readonly<Record<string, Colour>> = { '+': 'green', '-': 'red', '@': 'cyan' };

export const paintDiff = (lines: readonly string[]): string =>
  lines.map((line) => paint(line, lineColours[line.charAt(0)])).join('\n');
