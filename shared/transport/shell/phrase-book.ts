import { BoundedCache } from '../../utilities/cache.ts';
import { groupRuns } from '../../utilities/groups.ts';
import { lineWord } from './frames.ts';

const shortestPhrase = 16;
const longestScript = 6000;
const mostPhrases = 500;
const mostShortLines = 2000;

/** Hosts mostly get the same scripts, and a line that was looked up before is found faster than an equal one. */
const recentScripts = new BoundedCache<readonly string[]>(16);
const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/**
 * Texts of earlier requests, which one shell keeps in variables. A shell reads requests one byte at a time, and most
 * of a request is the same for every task.
 */
export class PhraseBook {
  private readonly names = new Map<string, string>();
  private readonly shortLines = new Set<string>();
  private definitions = '';

  /** One shell word for a text that is likely to come again. */
  phrase(text: string): string {
    return this.define(text, () => lineWord(text));
  }

  /** One shell word for a script. Each line is a phrase, and so is each stretch of lines that have all come before. */
  script(text: string, isRepetitive = false): string {
    if ((text.length > longestScript && !isRepetitive) || !text.includes('\n')) return lineWord(text);
    const isKnown = (line: string) => this.names.has(line) || this.shortLines.has(line);
    const stretches = groupRuns(recentScripts.get(text, linesOf), (line) => (isKnown(line) ? 'known' : 'new'));
    const words = stretches.map((lines) => {
      const spell = () => lines.map((line) => this.line(line)).join('');
      return lines.length > 2 && isKnown(lines[0]) ? this.define(lines.join(''), spell) : spell();
    });
    return words.join('');
  }

  /** The assignments that the shell must make before it meets the words that were given out since the last call. */
  takeDefinitions(): string {
    const { definitions } = this;
    this.definitions = '';
    return definitions;
  }

  private line(text: string): string {
    if (text.length < shortestPhrase && this.shortLines.size < mostShortLines) this.shortLines.add(text);
    return this.phrase(text);
  }

  private define(text: string, spell: () => string): string {
    const known = this.names.get(text);
    if (known) return `"$${known}"`;
    const word = spell();
    if (text.length < shortestPhrase || this.names.size >= mostPhrases) return word;
    const name = `_d_${this.names.size}`;
    this.names.set(text, name);
    this.definitions += `${name}=${word}; `;
    return `"$${name}"`;
  }
}
