import { quote, Script, sh } from '../transport/script.ts';
import { decodeText } from '../utilities/bytes.ts';
import type { Reader } from './api.ts';

const expandable = /^~([A-Za-z0-9_][\w.-]*)?(?=\/|$)|\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}/g;

export const needsExpansion = (text: string): boolean => text.search(expandable) >= 0;

/** Whose HOME a bare `~` stands for. */
export type Home = 'task' | 'login';

export interface Expansion {
  /** Runs before the words are used. */
  readonly prelude: Script;
  readonly words: Script[];
}

/**
 * One shell word per text, with a leading `~` and `$NAME` expanded. As in Python, an unknown user or variable stays
 * as written, and only the environment counts, not the shell's own variables.
 */
export function expandWords(texts: readonly string[], home: Home = 'task'): Expansion {
  const lookups: string[] = [];
  function lookUp(name: string, token: string): string {
    const holder = `drover_${lookups.length}`;
    lookups.push(`case $drover_env in (*'\n${name}='*) ${holder}=$${name};; (*) ${holder}=${quote(token)};; esac`);
    return `"$${holder}"`;
  }
  function word(text: string): Script {
    let source = '';
    let done = 0;
    for (const match of text.matchAll(expandable)) {
      const [token, , bare, braced] = match;
      const name = bare ?? braced;
      if (match.index > done) source += quote(text.slice(done, match.index));
      done = match.index + token.length;
      if (name !== undefined) source += lookUp(name, token);
      else if (token === '~' && home === 'login') source += '"$drover_login_home"';
      // The shell expands a tilde only up to an unquoted slash.
      else source += token + text.slice(done, ++done);
    }
    return Script.verbatim(done < text.length || source === '' ? source + quote(text.slice(done)) : source);
  }
  const words = texts.map(word);
  return {
    prelude: Script.verbatim(
      lookups.length > 0 ? `drover_env="\n$(PATH=$PATH:/usr/bin:/bin; env)"\n${lookups.join('\n')}` : '',
    ),
    words,
  };
}

/** Expands paths on the host, in one round trip, or none if there is nothing to expand. */
export async function expandPaths(target: Reader, paths: readonly string[], home?: Home): Promise<string[]> {
  if (!paths.some(needsExpansion)) return [...paths];
  const { prelude, words } = expandWords(paths, home);
  const { stdout } = await target.read(sh`${prelude}\nprintf '%s\\0' ${words}`, { asksAboutAccounts: true });
  return decodeText(stdout).split('\0').slice(0, paths.length);
}

/** As `expandWords`, for one word that stands alone. A variable costs a subshell. */
export function expandedWord(text: string): Script {
  const { prelude, words } = expandWords([text]);
  return prelude.text === '' ? sh`${words}` : sh`"$(${prelude}\nprintf %s ${words})"`;
}
