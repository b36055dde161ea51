import { joinLines, linesOf } from '../../../utilities/lines.ts';

// Files of settings, read and laid out as the inifile module does.

export interface IniStyle {
  /** Between a new setting's name and its value. Without its blanks, it is what old settings are known by. */
  readonly separator: string;
  readonly sectionPrefix: string;
  readonly sectionSuffix: string;
  readonly indentCharacter: string;
  /** By default, that of the section's least indented setting. */
  readonly indentWidth: number | undefined;
}

interface Section {
  /** Empty for the lines before the first header. */
  readonly name: string;
  readonly header: readonly string[];
  lines: string[];
}

/** Ruby's white space, which is ASCII only. */
const space = ' \\t\\r\\n\\f\\v';
const blankLine = new RegExp(`^[${space}]*$`);
const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');

/** As Ruby's `strip`. */
export const stripped = (text: string): string => text.replace(/^[\0\t-\r ]+|(?<![\0\t-\r ])[\0\t-\r ]+$/g, '');

export class IniText {
  private readonly sections: Section[] = [{ name: '', header: [], lines: [] }];
  /** Both capture the indentation, the name, the separator and the value. */
  private readonly setting: RegExp;
  private readonly commentedSetting: RegExp;

  constructor(
    text: string,
    private readonly style: IniStyle,
  ) {
    const mark = escaped(stripped(style.separator) || (style.separator && ' '));
    const [blanks, last] = [`[${space}]*`, `[^${space}${mark}]`];
    const rest = `(${blanks}${mark}[ \\t]*)(.*)$`;
    this.setting = new RegExp(`^(${blanks})([^#;${space}]|[^#;${space}].*?${last})${rest}`, 's');
    this.commentedSetting = new RegExp(`^(${blanks})[#;]+${blanks}(.*?${last})${rest}`, 's');
    const header = new RegExp(
      `^${blanks}${escaped(style.sectionPrefix)}(.*)${escaped(style.sectionSuffix)}${blanks}$`,
      's',
    );
    for (const line of linesOf(text)) {
      const name = header.exec(line)?.[1];
      if (name === undefined) this.sections.at(-1)?.lines.push(line);
      else this.sections.push({ name, header: [line], lines: [] });
    }
  }

  get text(): string {
    return joinLines(this.sections.flatMap(({ header, lines }) => [...header, ...lines]));
  }

  hasSection(name: string): boolean {
    return this.section(name) !== undefined;
  }

  /** Of several, the last counts. */
  get(sectionName: string, name: string): string | undefined {
    const line = this.section(sectionName)?.lines.findLast((one) => this.nameIn(one) === name);
    return line === undefined ? undefined : this.setting.exec(line)?.[4];
  }

  addSection(name: string): Section {
    const { sectionPrefix, sectionSuffix } = this.style;
    const gap = this.text === '' ? [] : [''];
    const section = { name, header: [...gap, sectionPrefix + name + sectionSuffix], lines: [] };
    this.sections.push(section);
    return section;
  }

  /** A new setting goes after its commented-out namesake, or else after the section's last line that is not blank. */
  set(sectionName: string, name: string, value: string): void {
    const section = this.section(sectionName) ?? this.addSection(sectionName);
    const { lines } = section;
    if (this.get(sectionName, name) !== undefined) {
      const withValue = (line: string) => `${this.setting.exec(line)?.slice(1, 4).join('')}${value}`;
      section.lines = lines.map((line) => (this.nameIn(line) === name ? withValue(line) : line));
      return;
    }
    const commented = lines.findIndex((line) => this.commentedSetting.exec(line)?.[2] === name);
    const before = commented >= 0 ? commented : lines.findLastIndex((line) => !blankLine.test(line));
    const opensFile = section.header.length + lines.length === 0 && this.sections.length > 1;
    const line = this.indentationIn(lines) + name + this.style.separator + value;
    lines.splice(before + 1, 0, line, ...(opensFile ? [''] : []));
  }

  /** A section goes with its last setting, unless it still has comments. */
  remove(sectionName: string, name: string): void {
    for (const section of this.sections.filter((one) => one.name === sectionName)) {
      const left = section.lines.filter((line) => this.nameIn(line) !== name);
      const isSpent = sectionName !== '' && left.length < section.lines.length && left.every((line) => line === '');
      section.lines = left;
      if (isSpent) this.sections.splice(this.sections.indexOf(section), 1);
    }
  }

  private section(name: string): Section | undefined {
    return this.sections.findLast((section) => section.name === name);
  }

  private nameIn(line: string): string | undefined {
    return this.setting.exec(line)?.[2];
  }

  private indentationIn(lines: readonly string[]): string {
    const widths = lines.flatMap((line) => this.setting.exec(line)?.[1]?.length ?? []);
    const least = widths.reduce((one, other) => Math.min(one, other), widths[0] ?? 0);
    return this.style.indentCharacter.repeat(this.style.indentWidth ?? least);
  }
}

/** One item of a setting whose value is a list, such as `-Xmx512m` among Java's options. */
export interface Subsetting {
  readonly name: string;
  /** Undefined leaves an existing item's value alone. */
  readonly value: string | undefined;
  readonly isPresent: boolean;
  readonly itemSeparator: string;
  readonly valueSeparator: string;
  /** For a list that has no quotes yet. */
  readonly quote: string;
  readonly matchesExactly: boolean;
  readonly place: 'start' | 'end' | 'before' | 'after' | 'index';
  /** The item or number that `place` refers to. */
  readonly anchor: string;
}

function placeOf(items: readonly string[], wish: Subsetting, isItem: (name: string) => (item: string) => boolean) {
  const { place, anchor } = wish;
  if (place === 'index') return Number(anchor) < 0 ? items.length + 1 + Number(anchor) : Number(anchor);
  const found = place === 'before' || place === 'after' ? items.findIndex(isItem(anchor)) : -1;
  return found >= 0 ? found + Number(place === 'after') : place === 'start' ? 0 : items.length;
}

/** The setting's new value. Undefined if it is as wanted. */
export function withSubsetting(old: string | undefined, wish: Subsetting): string | undefined {
  const { name, value, itemSeparator, valueSeparator } = wish;
  const [, quote = wish.quote, list = old ?? ''] = /^(["'])(.*)\1$/s.exec(old ?? '') ?? [];
  const items = (list.match(new RegExp(`(?:[^${escaped(itemSeparator)}]|\\.)+`, 'g')) ?? []).map(stripped);
  const written = (changed: readonly string[]) => quote + changed.join(itemSeparator) + quote;
  const isItem = (wanted: string) => (item: string) =>
    wish.matchesExactly ? item === wanted : item.startsWith(wanted + valueSeparator);
  const isOwn = isItem(name);
  const exists = items.some(isOwn);
  if (!wish.isPresent) return exists ? written(items.filter((item) => !isOwn(item))) : undefined;
  const fresh = name + valueSeparator + (value ?? '');
  if (!exists) return written(items.toSpliced(placeOf(items, wish, isItem), 0, fresh));
  const isAsWanted = value === undefined || items.find((item) => item.startsWith(name + valueSeparator)) === fresh;
  return isAsWanted ? undefined : written(items.map((item) => (isOwn(item) ? fresh : item)));
}
