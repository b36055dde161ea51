import { ModuleFailure } from '../../host/failure.ts';
import { permissionOptions } from '../../host/files/permissions.ts';
import { defineModule } from '../define.ts';
import { editIni } from './ini-text.ts';
import { editFile, withTextDiff, withUnixNewlines } from './support/edit.ts';

const valueOptions = { value: {}, values: { type: 'list', elements: 'str' } } as const;
const mutuallyExclusive = [['value', 'values']];

const valuesOf = ({ value, values = [] }: { value: string | undefined; values: string[] | undefined }) =>
  value === undefined ? values : [value];

export const iniFile = defineModule({
  name: 'community.general.ini_file',
  writesFile: true,
  options: {
    ...permissionOptions,
    ...valueOptions,
    path: { type: 'path', required: true, aliases: ['dest'] },
    section: {},
    section_has_values: {
      type: 'list',
      elements: 'dict',
      options: { option: { required: true }, ...valueOptions },
      mutuallyExclusive,
    },
    option: {},
    backup: { type: 'bool', default: false },
    state: { default: 'present', choices: ['absent', 'present'] },
    exclusive: { type: 'bool', default: true },
    no_extra_spaces: { type: 'bool', default: false },
    ignore_spaces: { type: 'bool', default: false },
    allow_no_value: { type: 'bool', default: false },
    modify_inactive_option: { type: 'bool', default: true },
    create: { type: 'bool', default: true },
    follow: { type: 'bool', default: false },
  },
  mutuallyExclusive,
  ignoresAccounts: true,
  plan(args, { target }) {
    const { path } = args;
    const values = valuesOf(args);
    if (args.state === 'present' && !args.allow_no_value && values.length === 0) {
      throw new ModuleFailure("Parameter 'value(s)' must be defined if state=present and allow_no_value=False.");
    }
    const conditions = (args.section_has_values ?? []).map((entry) => ({
      option: entry.option,
      values: valuesOf(entry),
    }));
    return editFile(
      args,
      {
        link: args.follow ? undefined : 'is replaced',
        edit(text) {
          if (text === undefined && !args.create)
            throw new ModuleFailure(`Destination ${path} does not exist!`, { rc: 257 });
          return editIni({ ...args, values, conditions }, withUnixNewlines(text ?? '').replace(/^\ufeff/, ''));
        },
        describesFile: true,
        alwaysMakesFolders: true,
        report: (outcome) => withTextDiff({ path, msg: outcome.edited.msg }, path, outcome),
      },
      target,
    );
  },
});
