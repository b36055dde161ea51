const codes = {
  green: '0;32',
  yellow: '0;33',
  red: '0;31',
  brightRed: '1;31',
  cyan: '0;36',
  purple: '1;35',
  grey: '1;30',
  bold: '1',
};

export type Colour = keyof typeof codes;

const colours = { out: false, error: false };

export function chooseColours({ noColor = false, forceColor = false } = {}): void {
  const { NO_COLOR, TERM } = process.env;
  const suits = (stream: NodeJS.WriteStream): boolean =>
    !NO_COLOR && !noColor && (forceColor || (stream.isTTY && TERM !== 'dumb'));
  colours.out = suits(process.stdout);
  colours.error = suits(process.stderr);
}

chooseColours();

/** A host must not move the cursor, retitle the window or reverse the text, so such characters show as escapes. */
export const harmless = (text: string): string =>
  text.replace(
    /\r(?!\n)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

const tinted = (text: string, colour: Colour | undefined, enabled: boolean): string =>
  colour && enabled ? text.replace(/[^\n]+/g, (line) => `\x1b[${codes[colour]}m${line}\x1b[0m`) : text;

/** Safe to show, and coloured where that is wanted. */
export const paint = (text: string, colour?: Colour): string => tinted(harmless(text), colour, colours.out);

/** Whether a person is watching, so that output may be redrawn and shortened. */
export const isLive = (): boolean => process.stdout.isTTY && process.env.TERM !== 'dumb';

let showsStatus = false;

export function clearStatus(): void {
  if (showsStatus) process.stdout.write('\r\x1b[K');
  showsStatus = false;
}

/** Draws the last line anew, until the next output removes it. It never wraps, or it could not be removed. */
export function showStatus(text: string): void {
  const fitting = harmless(text.replace(/\s/g, ' ')).slice(0, (process.stdout.columns || 80) - 1);
  process.stdout.write(`\r\x1b[?7l${tinted(fitting, 'bold', colours.out)}\x1b[K\x1b[?7h`);
  showsStatus = true;
}

type Level = 'INFO' | 'WARNING' | 'ERROR';

let copyLine: ((text: string, level: Level) => void) | undefined;

export function copyLinesTo(listener: typeof copyLine): void {
  copyLine = listener;
}

function writeLine(stream: NodeJS.WriteStream, text: string, level: Level = 'INFO'): void {
  clearStatus();
  stream.write(`${text}\n`);
  copyLine?.(text, level);
}

/** What a callback plugin wrote, as it is. Ansible's own code has put it in the log. */
export function passOn(stream: 'stdout' | 'stderr', bytes: Uint8Array): void {
  clearStatus();
  process[stream].write(bytes);
}

export const hasColours = (): boolean => colours.out;

export const width = (): number => Math.max(79, process.stdout.isTTY ? process.stdout.columns - 1 : 0);

/** For text that `paint` has already been through. */
export const printPainted = (text: string): void => writeLine(process.stdout, text);

export const print = (text: string, colour?: Colour): void => printPainted(paint(text, colour));

/** What `paint` escapes stays valid JSON. */
export const printJson = (data: unknown): void => print(JSON.stringify(data, undefined, 2));

export function banner(title: string): void {
  const text = title.trim();
  print(`\n${text} ${'*'.repeat(Math.max(3, width() - text.length))}`);
}

const warned = new Set<string>();

/** Each warning is shown once, however many hosts give it. */
export function warn(message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  writeLine(process.stderr, tinted(harmless(`[WARNING]: ${message}`), 'purple', colours.error), 'WARNING');
}

export function showError(message: string): void {
  writeLine(process.stderr, tinted(harmless(`[ERROR]: ${message}`), 'red', colours.error), 'ERROR');
}
