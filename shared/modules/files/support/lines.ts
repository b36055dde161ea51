// Lines are found by their place in the text. A list of them would take many times the memory of a large file.

export interface Line {
  /** With its newline. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export type LineTest = (line: string) => boolean;

/** The line that holds the character at this place. Undefined outside the text. */
export function lineAt(text: string, place: number): Line | undefined {
  if (place < 0 || place >= text.length) return undefined;
  const start = place === 0 ? 0 : text.lastIndexOf('\n', place - 1) + 1;
  const end = text.indexOf('\n', place) + 1 || text.length;
  return { text: text.slice(start, end), start, end };
}

export function firstLine(text: string, test: LineTest, from = 0): Line | undefined {
  let line = lineAt(text, from);
  while (line && !test(line.text)) line = lineAt(text, line.end);
  return line;
}

export function lastLine(text: string, test: LineTest): Line | undefined {
  let line = lineAt(text, text.length - 1);
  while (line && !test(line.text)) line = lineAt(text, line.start - 1);
  return line;
}

/** What must follow a text before a further line can. */
export const missingNewline = (text: string): string => (text === '' || text.endsWith('\n') ? '' : '\n');
