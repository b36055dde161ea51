import { folderOf } from '../../../host/files/names.ts';
import { cleanPath, type Parameters } from '../parameters.ts';
import type { Host, ResourceType } from '../resource.ts';
import { type IniStyle, IniText, type Subsetting, stripped, withSubsetting } from '../texts/ini.ts';
import { planText } from './text.ts';

// The two types of the inifile module.

const usualStyle = { sectionPrefix: '[', sectionSuffix: ']', indentCharacter: ' ', indentWidth: undefined };

function required(parameters: Parameters, name: string, value = parameters.line(name)): string {
  if (value === undefined) throw parameters.fault(`${name} is required.`);
  return value;
}

/** What both types have. */
function readPlace(parameters: Parameters, setting: string | undefined, style: Omit<IniStyle, 'separator'>) {
  const path = required(parameters, 'path', parameters.path('path'));
  const section = parameters.line('section') ?? '';
  const separator = parameters.line('key_val_separator') ?? ' = ';
  const showsValues = (parameters.choice('show_diff', ['true', 'false', 'md5']) ?? 'true') === 'true';
  parameters.choice('provider', ['ruby']);
  // The module puts it into a regular expression as it is.
  if (/[\\^$.*+?()[\]{}|]/.test(separator)) {
    throw parameters.invalid('key_val_separator', 'one without the marks of regular expressions');
  }

  /** The diff has the one setting alone: the file's others may be secrets. */
  const planChange = (host: Host, change: (ini: IniText) => void) =>
    planText(host, { path }, (before) => {
      const ini = new IniText(before, { ...style, separator });
      const current = () => (setting === undefined ? undefined : ini.get(section, setting));
      const [untouched, old] = [ini.text, current()];
      change(ini);
      const [text, value] = [ini.text, current()];
      if (text === untouched) return undefined;
      const line = (own: string | undefined) => (own === undefined ? '' : `${setting}${separator}${own}\n`);
      const message = old === undefined ? 'created' : value === undefined ? 'removed' : 'value changed';
      return { text, message, shown: showsValues && { before: line(old), after: line(value) } };
    });

  const isPresent = parameters.isPresent();
  return { path, section, isPresent, planChange };
}

export const iniSetting: ResourceType = (parameters) => {
  const [setting, value] = [parameters.line('setting'), parameters.text('value')].map((text) => text && stripped(text));
  const style = {
    sectionPrefix: parameters.line('section_prefix') ?? usualStyle.sectionPrefix,
    sectionSuffix: parameters.line('section_suffix') ?? usualStyle.sectionSuffix,
    indentCharacter: parameters.line('indent_char') ?? usualStyle.indentCharacter,
    indentWidth: parameters.number('indent_width'),
  };
  const { path, section, isPresent, planChange } = readPlace(parameters, setting, style);
  const addsSection = parameters.flag('force_new_section_creation') ?? true;
  const refreshOnly = parameters.flag('refreshonly') ?? false;
  if ((style.indentWidth ?? 0) < 0) throw parameters.invalid('indent_width', 'a number from 0 up');
  if (setting === undefined && (value !== undefined || !isPresent)) throw parameters.fault('setting is required.');

  function putRight(ini: IniText): void {
    if (!ini.hasSection(section) && !addsSection) return;
    if (setting === undefined) {
      if (!ini.hasSection(section)) ini.addSection(section);
    } else if (isPresent) {
      const old = ini.get(section, setting);
      if (refreshOnly || old === undefined || (value ?? old) !== old) ini.set(section, setting, value ?? '');
    } else ini.remove(section, setting);
  }

  return {
    autorequires: [`File[${folderOf(cleanPath(path))}]`],
    plan: (host) => (refreshOnly ? {} : planChange(host, putRight)),
    planRefresh: (host) => (refreshOnly ? planChange(host, putRight) : {}),
  };
};

export const iniSubsetting: ResourceType = (parameters) => {
  const setting = required(parameters, 'setting');
  const { section, isPresent, planChange } = readPlace(parameters, setting, usualStyle);
  const place = parameters.choice('insert_type', ['start', 'end', 'before', 'after', 'index']) ?? 'end';
  const anchor = parameters.text('insert_value');
  const wish: Subsetting = {
    name: required(parameters, 'subsetting'),
    value: parameters.line('value'),
    isPresent,
    itemSeparator: parameters.line('subsetting_separator') ?? ' ',
    valueSeparator: parameters.line('subsetting_key_val_separator') ?? '',
    quote: parameters.choice('quote_char', ['', '"', "'"]) ?? '',
    matchesExactly: parameters.flag('use_exact_match') ?? false,
    place,
    anchor: place === 'index' ? String(parameters.number('insert_value') ?? 0) : (anchor ?? ''),
  };
  if (/^$|^\w|.[-[\]\\]/.test(wish.itemSeparator))
    throw parameters.invalid('subsetting_separator', "a mark such as ','");
  if (place === 'before' || place === 'after') required(parameters, 'insert_value');
  // The module takes either value for true.
  parameters.flag('delete_if_empty');

  function putRight(ini: IniText): void {
    const value = withSubsetting(ini.get(section, setting), wish);
    if (value === '' && !isPresent) ini.remove(section, setting);
    else if (value !== undefined) ini.set(section, setting, value);
  }

  return { plan: (host) => planChange(host, putRight) };
};
