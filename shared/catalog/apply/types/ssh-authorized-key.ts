import { isDeepStrictEqual } from 'node:util';
import { ModuleFailure } from '../../../host/failure.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { folderOf, joinPath } from '../../../host/files/names.ts';
import { textIn, textToEdit } from '../../../host/files/text-file.ts';
import { ask } from '../../../host/reading.ts';
import { lookUp, parseAccount } from '../../../modules/system/accounts.ts';
import { keyFileWork } from '../../../modules/system/authorized-key.ts';
import { parseKey } from '../../../modules/system/authorized-keys-text.ts';
import { joinLines, linesOf } from '../../../utilities/lines.ts';
import { barredBy } from '../planning.ts';
import type { ResourceType } from '../resource.ts';
import { telling } from '../resource.ts';
import { asRewrite, type Edit, tellingEdit } from './text.ts';

const fullTypes = new Map<string | undefined, string>([
  ['dsa', 'ssh-dss'],
  ['rsa', 'ssh-rsa'],
  ['ed25519', 'ssh-ed25519'],
  ['ecdsa-sk', 'sk-ecdsa-sha2-nistp256@openssh.com'],
  ['ed25519-sk', 'sk-ssh-ed25519@openssh.com'],
]);

/** Puppet knows a key by its comment, and manages the last line that has it. No `line` removes all of them. */
export function editKeys(text: string, comment: string, line: string | undefined): Edit | undefined {
  const lines = linesOf(text);
  const isNamed = (one: string) => parseKey(one)?.comment === comment;
  const index = lines.findLastIndex(isNamed);
  const old = lines[index];
  if (old === undefined)
    return line === undefined ? undefined : { text: joinLines([...lines, line]), message: 'created' };
  if (line === undefined) return { text: joinLines(lines.filter((one) => !isNamed(one))), message: 'removed' };
  if (isDeepStrictEqual(parseKey(old), parseKey(line))) return undefined;
  return { text: joinLines(lines.with(index, line)), message: 'changed' };
}

export const sshAuthorizedKey: ResourceType = (parameters) => {
  const comment = (parameters.line('name') ?? '').trim().replace(/\s+/g, ' ');
  const isPresent = parameters.choice('ensure', ['present', 'absent']) !== 'absent';
  const [user, target, blob] = [parameters.text('user'), parameters.path('target'), parameters.text('key')];
  const written = parameters.text('type');
  const type = fullTypes.get(written) ?? written;
  const options = parameters.texts('options')?.filter((option) => option !== 'absent') ?? [];
  parameters.choice('provider', ['parsed']);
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
      const account = parseAccount((await ask(host.target, { account: lookUp('passwd', user) })).account);
      if (!account) {
        const created = telling('ensure', { message: 'created' });
        return isPresent ? barredBy(new ModuleFailure(`The user ${user} does not exist.`), created) : {};
      }
      const path = target ?? joinPath(account.home, '.ssh/authorized_keys');
      const snapshot = await inspect(host.target, { paths: [{ path, content: true }, { path: folderOf(path) }] });
      const file = snapshot.at(path);
      const subject = JSON.stringify([user, path]);
      const before = textToEdit(host.target, subject, textIn(file));
      const edit = editKeys(before, comment, line);
      if (!edit) return {};
      // A folder that exists stays as it is. A new one outside the home may serve other accounts too.
      const managesFolder = !snapshot.at(folderOf(path)).own && path.startsWith(joinPath(account.home, ''));
      const work = () =>
        asRewrite(keyFileWork({ path, account, managesFolder }, file, edit.text, snapshot), subject, edit);
      return { ...tellingEdit(path, before, edit), work };
    },
  };
};
