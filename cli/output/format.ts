import { relative } from 'node:path';
import type { TaskInfo } from '../../shared/run/api.ts';
import type { Position } from '../../shared/utilities/diagnostic.ts';
import { type Colour, harmless, paint } from './terminal.ts';

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function duration(milliseconds: number): string {
  if (milliseconds < 59_950) return `${(Math.max(0, milliseconds) / 1000).toFixed(1)}s`;
  const seconds = Math.round(milliseconds / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours === 0) return `${minutes}m ${seconds % 60}s`;
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export function localTime(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace('T', ' ');
}

export const isoTime = (time: number): string => new Date(time).toISOString();

/** Relative to the current folder, if the file is in it. */
export function placeOf({ file, line }: Position): string {
  const path = relative('.', file);
  return `${path.startsWith('..') ? file : path}:${line}`;
}

export const taskTitle = ({ name, at }: TaskInfo): string => (at ? `${name} (${placeOf(at)})` : name);

export const indented = (text: string, spaces: number): string => text.replace(/^(?=.)/gm, ' '.repeat(spaces));

export type TableCell = string | readonly [text: string, colour: Colour | undefined];

/** Painted lines with aligned columns. */
export function table(rows: readonly (readonly TableCell[])[]): string {
  const textOf = (cell: TableCell) => harmless((typeof cell === 'string' ? cell : cell[0]).replace(/\s/g, ' '));
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, textOf(cell).length);
  const padded = (cell: TableCell, column: number) =>
    paint(textOf(cell), typeof cell === 'string' ? undefined : cell[1]) +
    ' '.repeat((widths[column] ?? 0) - textOf(cell).length);
  return rows.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}
