import { ModuleFailure } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { followed } from '../../host/files/path-state.ts';
import { replacement, textIn } from '../../host/files/text-file.ts';
import { isFor, type KnownKey, knownHostsLine, parseKnownKey } from '../../transport/ssh/known-hosts.ts';
import { joinLines, linesOf } from '../../utilities/lines.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';

export const knownHostsOptions = {
  name: { required: true, aliases: ['host'] },
  key: {},
  path: { type: 'path', default: '~/.ssh/known_hosts' },
  hash_host: { type: 'bool', default: false },
  state: { default: 'present', choices: ['absent', 'present'] },
} as const;

type KnownHostsArguments = ArgumentsOf<typeof knownHostsOptions>;

type HostKey = Omit<KnownKey, 'place'>;

const isHashed = ({ hosts }: HostKey) => hosts.startsWith('|1|');

function wantedKey({ name, key, state }: KnownHostsArguments): HostKey | undefined {
  if (!key) {
    if (state === 'present') throw new ModuleFailure('No key specified when adding a host');
    return undefined;
  }
  if (/\S\s*,/.test(name)) {
    throw new ModuleFailure(
      'Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file.',
    );
  }
  const keys = linesOf(key).flatMap((line) => parseKnownKey(line) ?? []);
  const wanted = keys.find((candidate) => isFor(candidate, name.toLowerCase()));
  if (!wanted) throw new ModuleFailure('Host parameter does not match hashed host field in supplied key');
  return wanted;
}

/** The new text of a known_hosts file. Undefined if it is as wanted. */
export function editKnownHosts(
  args: KnownHostsArguments,
  text: string,
  random: (length: number) => Buffer,
): string | undefined {
  const host = args.name.toLowerCase();
  const wanted = wantedKey(args);
  const lines = linesOf(text);
  const keys = lines.map(parseKnownKey).map((key) => (key && isFor(key, host) ? key : undefined));
  if (!wanted) {
    const kept = lines.filter((_, index) => !keys[index] || keys[index].marker);
    return kept.length === lines.length ? undefined : joinLines(kept);
  }

  const isWanted = (key: HostKey | undefined) =>
    key?.key === wanted.key &&
    key.marker === wanted.marker &&
    (args.hash_host ? isHashed(key) : key.hosts === wanted.hosts || (isHashed(key) && isHashed(wanted)));
  // Several authorities, and several revoked keys, may stand side by side.
  const isRival = (key: HostKey | undefined) => key?.type === wanted.type && !key.marker && !wanted.marker;
  const exact = keys.findIndex(isWanted);
  const index = exact >= 0 ? exact : keys.findIndex(isRival);
  const others = lines.filter((_, number) => number !== index);
  if (args.state === 'absent') return index < 0 ? undefined : joinLines(others);
  if (exact >= 0) return undefined;
  const given = (args.key ?? '').replace(/\n$/, '');
  const hashed = () =>
    [wanted.marker ?? [], knownHostsLine(host, wanted.type, wanted.key, true, random)].flat().join(' ');
  return joinLines([...others, args.hash_host ? hashed() : given]);
}

export const knownHosts = defineModule({
  name: 'known_hosts',
  options: knownHostsOptions,
  async plan(args, { target, randomBytes }) {
    const { path } = args;
    const snapshot = await inspect(target, { paths: [{ path, content: true }] });
    const file = snapshot.at(path);
    const before = textIn(file);
    const after = editKnownHosts(args, before, randomBytes);
    const diff = {
      before_header: file.target ? path : '/dev/null',
      after_header: path,
      before,
      after: after ?? before,
    };
    return {
      work: after === undefined ? undefined : () => replacement(followed(file), after, snapshot),
      result: { ...args, key: args.key ?? null, diff },
      subject: file,
      preview: () => ({ result: { diff } }),
    };
  },
});
