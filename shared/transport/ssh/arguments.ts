import { UnreachableError } from '../api.ts';
import { parseOption, type SshOption, UnsupportedOptionError } from './options.ts';

export interface SshArguments {
  readonly options: readonly SshOption[];
  readonly configFile: string | undefined;
  /** The argument of `-W`. */
  readonly tunnelTo: string | undefined;
  /** The destination, and a command. */
  readonly operands: readonly string[];
}

const place = 'SSH arguments';

const keywordOfFlag: Readonly<Record<string, string>> = {
  b: 'BindAddress',
  c: 'Ciphers',
  D: 'DynamicForward',
  i: 'IdentityFile',
  J: 'ProxyJump',
  L: 'LocalForward',
  l: 'User',
  m: 'MACs',
  P: 'Tag',
  p: 'Port',
  R: 'RemoteForward',
};

const optionOfSwitch: Readonly<Record<string, readonly [string, string]>> = {
  4: ['AddressFamily', 'inet'],
  6: ['AddressFamily', 'inet6'],
  A: ['ForwardAgent', 'yes'],
  a: ['ForwardAgent', 'no'],
};

const harmlessSwitches = '2CgKkMqTtvXxYy';
const otherFlagsWithValue = 'EeFoSW';

export const simpleOption = (name: string, value: string, where = place): SshOption => ({
  keyword: name.toLowerCase(),
  words: [value],
  text: value,
  origin: `${name} (${where})`,
});

/** Reads an `ssh` command line. */
export function parseSshArguments(words: readonly string[]): SshArguments {
  const options: SshOption[] = [];
  const operands: string[] = [];
  const values = new Map<string, string>();

  function take(flag: string, value: string | undefined): void {
    if (value === undefined) throw new UnreachableError(`The SSH option -${flag} has no value.`);
    const keyword = keywordOfFlag[flag];
    const option = keyword ? simpleOption(keyword, value) : flag === 'o' && parseOption(value, place);
    if (option) options.push(option);
    values.set(flag, value);
  }

  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') operands.push(...rest.splice(0));
    else if (!word.startsWith('-') || operands.length > 1) operands.push(word);
    else {
      for (const [index, flag] of [...word.slice(1)].entries()) {
        if (flag in keywordOfFlag || otherFlagsWithValue.includes(flag)) {
          take(flag, word.slice(index + 2) || rest.shift());
          break;
        }
        const option = optionOfSwitch[flag];
        if (option) options.push(simpleOption(...option));
        else if (!harmlessSwitches.includes(flag)) throw new UnsupportedOptionError(`-${flag} (${place})`);
      }
    }
  }
  return { options, configFile: values.get('F'), tunnelTo: values.get('W'), operands };
}

/** Reads `[ssh://][user@]host[:port]`. */
export function parseDestination(text: string): { alias: string; given: SshOption[] } {
  const [, user, bracketed, plain, port] = /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(text) ?? [];
  const alias = bracketed ?? plain;
  if (!alias) throw new UnreachableError(`"${text}" is not a jump host.`, { remedy: 'Write [user@]host[:port].' });
  return { alias, given: optionsFrom({ User: user, Port: port }, `jump host ${text}`) };
}

export function optionsFrom(values: Record<string, string | number | undefined>, place: string): SshOption[] {
  return Object.entries(values).flatMap(([name, value]) => (value ? [simpleOption(name, String(value), place)] : []));
}
