import { parseArgs } from 'node:util';
import { splitWords } from '../../utilities/words.ts';
import { type Instance, isInstanceId } from './api.ts';

const valued = { type: 'string' } as const;
const options = { target: valued, 'document-name': valued, parameters: valued, region: valued, profile: valued };

/** Without the shell that AWS's guide puts around it. Undefined if a shell would do more than split it. */
function wordsOf(command: string): string[] | undefined {
  if (/[$`|&;<>()*?]/.test(command)) return undefined;
  const words = splitWords(command.replace(/^exec\s+/, ''));
  const [shell = '', flag, inner = ''] = words;
  return words.length === 3 && /(^|\/)(ba)?sh$/.test(shell) && flag === '-c' ? wordsOf(inner) : words;
}

/** Where a `ProxyCommand` of the form `aws ssm start-session ...` leads. Undefined for any that has to be run. */
export function sessionOfCommand(command: string): { instance: Instance; port: number } | undefined {
  if (!command.includes('start-session')) return undefined;
  const { values, positionals } = parseArgs({ args: wordsOf(command) ?? [], options, strict: false });
  const { target, 'document-name': document, parameters = 'portNumber=22', region, profile, ...others } = values;
  const port = /^portNumber=(\d+)$/.exec(String(parameters))?.[1];
  const isPlain = /^(\S*\/)?aws ssm start-session$/.test(positionals.join(' ')) && Object.keys(others).length === 0;
  if (!isPlain || document !== 'AWS-StartSSHSession' || !port || !isInstanceId(String(target))) return undefined;
  const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
  return { instance: { id: String(target), region: text(region), profile: text(profile) }, port: Number(port) };
}
