import { isIP } from 'node:net';
import { ModuleFailure } from '../../../host/failure.ts';
import { joinLines, linesOf } from '../../../utilities/lines.ts';
import type { ResourceType } from '../resource.ts';
import { type Edit, planText, withoutLines } from './text.ts';

/** What is left out stays as it is. */
interface HostEntry {
  readonly name: string;
  readonly isPresent: boolean;
  readonly ip?: string | undefined;
  readonly aliases?: readonly string[] | undefined;
  readonly comment?: string | undefined;
}

function parseLine(line: string) {
  const [, fields = '', comment = ''] = /^([^#]*)(?:#\s*(.*))?$/s.exec(line) ?? [];
  const [ip, name, ...aliases] = fields.trim().split(/\s+/);
  return { ip, name, aliases, comment: comment.trim() };
}

export const hostNameIn = (line: string): string | undefined => parseLine(line).name;

function formatLine({ ip, name, aliases, comment }: ReturnType<typeof parseLine>): string {
  return [ip, name, aliases.join(' '), comment && `# ${comment}`].filter(Boolean).join('\t');
}

export function editHosts(text: string, wanted: HostEntry): Edit | undefined {
  const lines = linesOf(text);
  const entries = lines.map(parseLine);
  const isNamed = ({ name }: { name: string | undefined }) => name === wanted.name;
  // A name such as localhost has a line for each kind of address.
  const sameKind = entries.findLastIndex((entry) => isNamed(entry) && isIP(entry.ip ?? '') === isIP(wanted.ip ?? ''));
  const index = sameKind < 0 || wanted.ip === undefined ? entries.findLastIndex(isNamed) : sameKind;
  const old = entries[index];
  if (!wanted.isPresent) return withoutLines(text, (line) => isNamed(parseLine(line)));
  const { name, ip = old?.ip, aliases = old?.aliases ?? [], comment = old?.comment ?? '' } = wanted;
  if (ip === undefined) throw new ModuleFailure('ip is a required attribute for hosts');
  const line = formatLine({ ip, name, aliases: [...aliases], comment });
  if (!old) return { text: joinLines([...lines, line]), message: 'created' };
  return line === formatLine(old) ? undefined : { text: joinLines(lines.with(index, line)), message: 'changed' };
}

export const host: ResourceType = (parameters) => {
  const { name } = parameters;
  const [ip, aliases, comment] = [parameters.text('ip'), parameters.texts('host_aliases'), parameters.line('comment')];
  const ensure = parameters.choice('ensure', ['present', 'absent']);
  const path = parameters.path('target') ?? '/etc/hosts';
  parameters.choice('provider', ['parsed']);
  if (!/^\w[\w.-]*$/.test(name)) throw parameters.fault('this is not a host name.');
  if (ip !== undefined && isIP(ip) === 0) throw parameters.invalid('ip', 'an IPv4 or IPv6 address');
  if (aliases?.some((alias) => !/^[^\s#]+$/.test(alias)))
    throw parameters.invalid('host_aliases', 'names without spaces');
  const isManaged = (ensure ?? ip ?? aliases ?? comment) !== undefined;
  const entry = { name, isPresent: ensure !== 'absent', ip, aliases, comment: comment?.trim() };
  return { plan: (on) => (isManaged ? planText(on, { path }, (text) => editHosts(text, entry)) : {}) };
};
