import { ModuleFailure } from '../../../host/failure.ts';
import { linesOf } from '../../../utilities/lines.ts';

// yum's files of repositories, read and laid out as Puppet does.

/** A comment or a blank line has no `key`, and is all `value`. */
interface Entry {
  readonly key?: string;
  value: string;
}

interface Section {
  /** Undefined for the comments at the top. */
  readonly name?: string;
  entries: Entry[];
}

export class YumText {
  private sections: Section[] = [];

  constructor(text: string, path: string) {
    let section: Section = { entries: [] };
    let last: Entry | undefined;
    this.sections.push(section);
    for (const [index, line] of linesOf(text).entries()) {
      const name = /^\[([^\]]+)\]/.exec(line)?.[1];
      const [, key, value = ''] = /^\s*([^\s=]+)\s*=\s*(.*)$/s.exec(line) ?? [];
      if (/^\s*$|^[#;]|^\s*rem(\s|$)/i.test(line)) section.entries.push({ value: line });
      else if (last && /^\s/.test(line)) last.value += `\n${line.replace(/\r$/, '')}`;
      else if (name !== undefined) {
        [section, last] = [{ name, entries: [] }, undefined];
        this.sections.push(section);
      } else if (key !== undefined && section.name !== undefined) last = put(section, key, value.trimEnd());
      else throw new ModuleFailure(`Line ${index + 1} of ${path} is neither a section nor a setting in one.`);
    }
  }

  get text(): string {
    const lineOf = ({ key, value }: Entry) => (key === undefined ? `${value}\n` : `${key}=${value}\n`);
    const header = ({ name }: Section) => (name === undefined ? '' : `[${name}]\n`);
    return this.sections.map((section) => header(section) + section.entries.map(lineOf).join('')).join('');
  }

  get names(): string[] {
    return this.sections.flatMap(({ name }) => name ?? []);
  }

  get(name: string, key: string): string | undefined {
    return this.sections.find((one) => one.name === name)?.entries.find((entry) => entry.key === key)?.value;
  }

  /** Makes the section if need be. A setting without a value is removed. */
  set(name: string, settings: ReadonlyMap<string, string | undefined>): void {
    const section = this.sections.find((one) => one.name === name) ?? { name, entries: [] };
    if (!this.sections.includes(section)) this.sections.push(section);
    for (const [key, value] of settings) {
      if (value === undefined) section.entries = section.entries.filter((entry) => entry.key !== key);
      else put(section, key, value);
    }
  }

  remove(names: readonly string[]): void {
    this.sections = this.sections.filter(({ name }) => name === undefined || !names.includes(name));
  }
}

function put({ entries }: Section, key: string, value: string): Entry {
  const entry = entries.find((one) => one.key === key) ?? { key, value };
  if (!entries.includes(entry)) entries.push(entry);
  return Object.assign(entry, { value });
}
