import { isDeepStrictEqual } from 'node:util';
import { ModuleFailure } from '../../../host/failure.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { folderOf, joinPath } from '../../../host/files/names.ts';
import { textIn, textToEdit } from '../../../host/files/text-file.ts';
import type { Plan } from '../../../host/plan.ts';
import { ask } from '../../../host/reading.ts';
import { type Account, lookUp, parseAccount } from '../../../modules/system/accounts.ts';
import { keyFileWork } from '../../../modules/system/authorized-key.ts';
import { parseKey } from '../../../modules/system/authorized-keys-text.ts';
import { joinLines, linesOf } from '../../../utilities/lines.ts';
import { Parameters } from '../parameters.ts';
import { barredBy, retold } from '../planning.ts';
import { type Host, type Neighbours, type ResourceType, telling } from '../resource.ts';
import { asRewrite, type Edit, planText, tellingEdit, withoutLines } from './text.ts';

const fullTypes = new Map<string | undefined, string>([
  ['dsa', 'ssh-dss'],
  ['rsa', 'ssh-rsa'],
  ['ed25519', 'ssh-ed25519'],
  ['ecdsa-sk', 'sk-ecdsa-sha2-nistp256@openssh.com'],
  ['ed25519-sk', 'sk-ssh-ed25519@openssh.com'],
]);

export const fullKeyType = (written: string | undefined): string | undefined => fullTypes.get(written) ?? written;

/** Puppet knows a key by its comment, and manages the last line that has it. No `line` removes all of them. */
export function editKeys(text: string, comment: string, line: string | undefined): Edit | undefined {
  const lines = linesOf(text);
  const isNamed = (one: string) => parseKey(one)?.comment === comment;
  if (line === undefined) return withoutLines(text, isNamed);
  const index = lines.findLastIndex(isNamed);
  const old = lines[index];
  if (old === undefined) return { text: joinLines([...lines, line]), message: 'created' };
  if (isDeepStrictEqual(parseKey(old), parseKey(line))) return undefined;
  return { text: joinLines(lines.with(index, line)), message: 'changed' };
}

const usualKeyFile = (home: string): string => joinPath(home, '.ssh/authorized_keys');

/** Spaced as `parseKey` gives a comment. */
const keyComment = (name: string): string => name.trim().replace(/\s+/g, ' ');

const accountOn = async ({ target }: Host, name: string) =>
  parseAccount((await ask(target, { account: lookUp('passwd', name) })).account);

async function planKeys(host: Host, account: Account, path: string, change: (text: string) => Edit | undefined) {
  const snapshot = await inspect(host.target, { paths: [{ path, content: true }, { path: folderOf(path) }] });
  const file = snapshot.at(path);
  const subject = JSON.stringify([account.name, path]);
  const before = textToEdit(host.target, subject, textIn(file));
  const edit = change(before);
  if (!edit) return {};
  // The account could otherwise have root copy any file into its own. Puppet, which writes as the account, fails too.
  if (file.linkText !== undefined && file.target && file.target.uid !== account.uid) {
    throw new ModuleFailure(`${path} is a link to a file that ${account.name} does not own.`);
  }
  // A folder that exists stays as it is. A new one outside the home may serve other accounts too.
  const managesFolder = !snapshot.at(folderOf(path)).own && path.startsWith(joinPath(account.home, ''));
  const work = () => asRewrite(keyFileWork({ path, account, managesFolder }, file, edit.text, snapshot), subject, edit);
  return { ...tellingEdit(path, before, edit), work };
}

export const sshAuthorizedKey: ResourceType = (parameters) => {
  const comment = keyComment(parameters.line('name') ?? '');
  const isPresent = parameters.isPresent();
  const [user, target, blob] = [parameters.text('user'), parameters.path('target'), parameters.text('key')];
  const type = fullKeyType(parameters.text('type'));
  const options = parameters.texts('options')?.filter((option) => option !== 'absent') ?? [];
  parameters.choice('provider', ['parsed']);
  // Root writes the file in any case.
  parameters.flag('drop_privileges');
  if (user === undefined) throw parameters.fault('user is required.');
  if (options.some((option) => /[\r\n]/.test(option))) throw parameters.fault('options cannot hold a line break.');
  if (isPresent && (!blob || /\s/.test(blob)))
    throw parameters.invalid('key', 'the key alone, without type and comment');
  if (isPresent && parseKey(`${type} ${blob}`)?.type !== type)
    throw parameters.invalid('type', 'a type such as ssh-ed25519');
  const line = isPresent ? `${options.join(',')} ${type} ${blob} ${comment}`.trim() : undefined;

  return {
    autorequires: [`User[${user}]`],
    async plan(host) {
      const account = await accountOn(host, user);
      if (!account) {
        const created = telling('ensure', { message: 'created' });
        return isPresent ? barredBy(new ModuleFailure(`The user ${user} does not exist.`), created) : {};
      }
      const path = target ?? usualKeyFile(account.home);
      return planKeys(host, account, path, (text) => editKeys(text, comment, line));
    },
  };
};

/** A user's `purge_ssh_keys`. It finds the keys that the catalog does not name, and gives a planner for each file. */
export function readKeyPurge(parameters: Parameters, neighbours: Neighbours) {
  const written = parameters.texts('purge_ssh_keys')?.filter((entry) => entry !== 'false') ?? [];
  const places = written.map((entry) => (entry === 'true' ? usualKeyFile('~') : entry));
  if (places.length === 0) return undefined;
  if (!places.every((place) => /^(~|%h)?\//.test(place))) {
    throw parameters.invalid('purge_ssh_keys', 'true, false, or paths that start with /, ~/ or %h/');
  }
  const declared = neighbours.ofType('Ssh_authorized_key');
  const kept = new Set(declared.flatMap((key) => [key.title, new Parameters(key).name]).map(keyComment));

  async function planRemoval(host: Host, path: string, strays: ReadonlySet<string>): Promise<Plan> {
    const edit = (text: string) => withoutLines(text, (line) => strays.has(line));
    const account = await accountOn(host, parameters.name);
    const names = [...strays].map((line) => parseKey(line)?.comment || 'one without a name');
    const told = telling(path, { message: `removed keys from ${path}: ${names.join(', ')}` });
    return retold(await (account ? planKeys(host, account, path, edit) : planText(host, { path }, edit)), told);
  }

  return async (host: Host) => {
    const home = parameters.text('home') ?? (await accountOn(host, parameters.name))?.home;
    const paths = places.flatMap((place) =>
      place.startsWith('/') ? place : home ? place.replace(/^(~|%h)/, () => home) : [],
    );
    const snapshot = await inspect(host.target, { paths: paths.map((path) => ({ path, content: true })) });
    const isStray = (line: string, key = parseKey(line)) => key !== undefined && !kept.has(key.comment);
    return paths.flatMap((path) => {
      const strays = new Set(linesOf(textIn(snapshot.at(path))).filter((line) => isStray(line)));
      return strays.size > 0 ? [(later: Host) => planRemoval(later, path, strays)] : [];
    });
  };
}
