import { ModuleFailure } from '../../host/failure.ts';
import { compilePattern, escapePattern } from '../../values/regex.ts';
import { type Edited, linesIn } from './support/edit.ts';

/** An option that a section must have, with one of these values if there are any. */
export interface IniCondition {
  readonly option: string;
  readonly values: readonly string[];
}

export interface IniChange {
  /** Undefined means the lines before the first section. */
  readonly section: string | undefined;
  readonly conditions: readonly IniCondition[];
  readonly option: string | undefined;
  readonly values: readonly string[];
  readonly state: 'present' | 'absent';
  readonly exclusive: boolean;
  readonly no_extra_spaces: boolean;
  readonly ignore_spaces: boolean;
  readonly allow_no_value: boolean;
  readonly modify_inactive_option: boolean;
}

interface Setting {
  readonly isActive: boolean;
  readonly value: string;
}

/** Reads a line as a setting of this option, even if it is commented out. */
function settingReader(option: string): (line: string) => Setting | undefined {
  const pattern = compilePattern(`[ \\t]*([#;]?)[ \\t]*${escapePattern(option)}[ \\t]*(?:=|$)[ \\t]*(.*)`);
  return (line) => {
    const [comment, value] = pattern.match(line)?.groups ?? [];
    return value === undefined ? undefined : { isActive: !comment, value: value ?? '' };
  };
}

function meets(body: readonly string[], { option, values }: IniCondition): boolean {
  const settings = body.map(settingReader(option)).filter((setting) => setting !== undefined);
  return settings.some(({ value }) => values.length === 0 || values.includes(value));
}

/** The lines of the section, after its heading. */
function findBody(
  lines: readonly string[],
  { section, conditions }: IniChange,
): { start: number; end: number } | undefined {
  const heading = section && compilePattern(`\\[\\s*${escapePattern(section.trim())}\\s*]`);
  const starts = heading ? lines.flatMap((line, index) => (heading.match(line) ? [index + 1] : [])) : [0];
  for (const start of starts) {
    let end = start;
    while (end < lines.length && !lines[end]?.startsWith('[')) end += 1;
    if (conditions.every((condition) => meets(lines.slice(start, end), condition))) return { start, end };
  }
  return undefined;
}

const assignment = (change: IniChange, option: string, value: string) =>
  `${option}${change.no_extra_spaces ? '=' : ' = '}${value}\n`;

interface Rewrite {
  readonly body: readonly string[];
  readonly msg?: string | undefined;
}

function setOption(change: IniChange, option: string, old: readonly string[]): Rewrite {
  const read = settingReader(option);
  const body: (string | undefined)[] = [...old];
  const pending = new Set(change.values);
  const bare = `${option}\n`;
  let msg: string | undefined;
  let hasBare = false;
  const rewrite = (index: number, line: string | undefined) => {
    const [before, after] = [read(old[index] ?? ''), read(line ?? '')];
    const isSame = change.ignore_spaces && before?.isActive && before.value === after?.value;
    if (isSame || line === old[index]) return;
    body[index] = line;
    msg = 'option changed';
  };

  // A line that has one of the values keeps it. The others are then free to take the remaining values.
  const free: number[] = [];
  for (const [index, line] of old.entries()) {
    const setting = read(line);
    if (!setting || !(setting.isActive || change.modify_inactive_option)) continue;
    if (pending.delete(setting.value)) {
      const isBare = setting.value === '' && change.allow_no_value;
      hasBare ||= isBare;
      rewrite(index, isBare ? bare : assignment(change, option, setting.value));
    } else if (pending.size === 0 && change.allow_no_value) {
      hasBare = true;
      rewrite(index, bare);
      break;
    } else free.push(index);
  }
  const values = [...pending];
  for (const index of change.exclusive && !change.allow_no_value ? free : []) {
    const value = values.shift();
    rewrite(index, value === undefined ? undefined : assignment(change, option, value));
  }

  const kept = body.filter((line) => line !== undefined);
  const added = values.map((value) => assignment(change, option, value));
  if (added.length === 0 && change.allow_no_value && !hasBare) added.push(bare);
  if (added.length === 0) return { body: kept, msg };
  const end = kept.findLastIndex((line) => !/^[ \t]*(?:[#;]|\n)/.test(line)) + 1;
  return { body: kept.toSpliced(end, 0, ...added), msg: 'option added' };
}

function removeOption({ exclusive, values }: IniChange, option: string, old: readonly string[]): Rewrite {
  const read = settingReader(option);
  const body = old.filter((line) => {
    const setting = read(line);
    return !setting?.isActive || !(exclusive || values.includes(setting.value));
  });
  return { body, msg: body.length < old.length ? 'option changed' : undefined };
}

function newSection(change: IniChange): Rewrite {
  const { option, conditions, allow_no_value } = change;
  if (!change.section) throw new ModuleFailure('The lines before the first section do not meet section_has_values.');
  const linesFor = (name: string, values: readonly string[]) =>
    values.length === 0 && allow_no_value ? [`${name}\n`] : values.map((value) => assignment(change, name, value));
  const others = conditions.filter((condition) => condition.option !== option);
  const implied = conditions.filter((condition) => condition.option === option).flatMap(({ values }) => values);
  const own = option ? linesFor(option, [...new Set([...change.values, ...(change.exclusive ? [] : implied)])]) : [];
  return {
    body: [`[${change.section}]\n`, ...others.flatMap((other) => linesFor(other.option, other.values)), ...own],
    msg: own.length > 0 ? 'section and option added' : 'only section added',
  };
}

/** Sets or removes an option or a section, and leaves every other line as it is. */
export function editIni(change: IniChange, text: string): Edited {
  const lacksNewline = text !== '' && !text.endsWith('\n');
  const lines = linesIn(text.endsWith('\n') ? text : `${text}\n`);
  const { option, state } = change;
  const found = findBody(lines, change);
  let { start, end } = found ?? { start: lines.length, end: lines.length };
  const old = lines.slice(start, end);
  let rewrite: Rewrite = { body: old };
  if (found && !option && state === 'present' && change.exclusive && !change.allow_no_value) {
    throw new ModuleFailure("Parameter 'option' is required to set a value.");
  }
  if (!found) rewrite = state === 'present' ? newSection(change) : rewrite;
  else if (option) rewrite = (state === 'present' ? setOption : removeOption)(change, option, old);
  else if (state === 'absent') {
    if (change.section) start -= 1;
    rewrite = { body: [], msg: end > start ? 'section removed' : undefined };
  }
  const result = [...lines.slice(0, start), ...rewrite.body, ...lines.slice(end)].join('');
  return { text: rewrite.msg || lacksNewline ? result : undefined, msg: rewrite.msg ?? 'OK' };
}
