import { type Event, parseEvents, YAMLException } from 'js-yaml';
import { ParseError } from '../utilities/diagnostic.ts';
import { limits } from '../utilities/limits.ts';
import { positionFinder } from '../utilities/lines.ts';

export const quoteTemplateRemedy = 'A value that starts with "{{" needs quotes around all of it: key: "{{ value }}"';

const remedies: readonly (readonly [line: RegExp, remedy: string])[] = [
  [/(?::|^\s*-)\s+\{\{/, quoteTemplateRemedy],
  [/\u00a0/, 'This line holds a no-break space. Replace it with a plain one.'],
  [/^\s*```/, 'Remove the Markdown fence.'],
  [/^ *\t/, 'Indent with spaces, not tabs.'],
  [/(?::|^\s*-)\s+(["']).*\1\s*[^\s#:]/, 'A value that starts with a quote must end with it. Quote the whole value.'],
  [/\w:\s+[^\s"'{[].*:(?:\s|$)/, 'A value that holds ": " needs quotes around all of it.'],
  [/".*\\/, 'Between double quotes a backslash starts an escape. Double it, or use single quotes.'],
];

interface Fault {
  readonly reason: string;
  readonly offset: number;
}

function tryParse(text: string): Event[] | Fault {
  try {
    return parseEvents(text, { maxDepth: limits.nesting });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { reason: error.reason, offset: error.mark?.position ?? 0 };
  }
}

const lineStart = (text: string, offset: number): number => text.lastIndexOf('\n', offset - 1) + 1;

/** Indents the rest of the quoted text or the brackets in which a line starts too far left. */
function indentContinuation(text: string, offset: number): string {
  const head = text.slice(0, lineStart(text, offset));
  const deepest = head.match(/^[ ?:-]*/gm)?.reduce((most, margin) => Math.max(most, margin.length), 0) ?? 0;
  const margin = ' '.repeat(deepest + 1);
  const lines = text.slice(head.length).split('\n');
  // With every later line indented, the parser stops at the first line after the closing quote or bracket.
  const probe = head + lines.map((line) => margin + line).join('\n');
  const stop = tryParse(probe);
  const count = 'reason' in stop ? probe.slice(head.length, stop.offset).split('\n').length - 1 : lines.length;
  return head + lines.map((line, index) => (index === 0 || index < count ? margin + line : line)).join('\n');
}

/** PyYAML allows some things that the standard forbids, and real files use them. Blanks mend them, meaning unchanged. */
function mend(text: string, { reason, offset }: Fault): string | undefined {
  if (reason === 'deficient indentation') return indentContinuation(text, offset);
  const before = text.slice(lineStart(text, offset), offset);
  const isTightComment = text[offset] === '#' && /["'\]},[{|>+-]$/.test(before);
  const isFlushBlockMark = /[|>]/.test(text.charAt(offset)) && before.trim() === '';
  return isTightComment || isFlushBlockMark ? `${text.slice(0, offset)} ${text.slice(offset)}` : undefined;
}

function syntaxError(text: string, file: string, { reason, offset }: Fault): ParseError {
  const at = positionFinder(text, file)(offset);
  if (reason.startsWith('nesting exceeded')) {
    return new ParseError(`The YAML is nested more than ${limits.nesting} levels deep`, { at });
  }
  const [line = ''] = text.slice(lineStart(text, offset)).split('\n', 1);
  // A no-break space after a key makes the line plain text, and the parser stumbles only further on.
  const above = text.slice(0, lineStart(text, offset)).search(/^[ -]*(?:[\w.]+:|-)\u00a0/m);
  const remedy =
    above >= 0
      ? `Line ${positionFinder(text, file)(above).line} holds a no-break space. Replace it with a plain one.`
      : remedies.find(([sign]) => sign.test(line))?.[1];
  return new ParseError(`YAML parsing failed: ${reason}`, {
    at,
    remedy: remedy ?? 'Check the indentation, quotes and brackets on this line and those above it.',
  });
}

/** The events of a YAML stream, and the text that their offsets refer to. It has the same lines as `written`. */
export function readEvents(written: string, file: string): { text: string; events: Event[] } {
  let text = written.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  let mended: Fault | undefined;
  let lastLine = 0;
  for (let reread = 0; ; reread += text.length) {
    const outcome = tryParse(text);
    if (!('reason' in outcome)) return { text, events: outcome };
    const { line } = positionFinder(text, file)(outcome.offset);
    const isStuck = line === lastLine && outcome.reason === mended?.reason;
    const next = isStuck || reread > limits.yamlRereading ? undefined : mend(text, outcome);
    if (next === undefined) throw syntaxError(text, file, outcome);
    [text, mended, lastLine] = [next, outcome, line];
  }
}
