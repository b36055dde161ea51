// rsync's patterns. Unlike a shell's they know `**`, and they match bytes, not characters.
import { encodeText } from '../../utilities/bytes.ts';

/** One character for each byte. */
export const asBytes = (text: string): string => (/^[ -~]*$/.test(text) ? text : encodeText(text).toString('latin1'));

const namedClasses: Readonly<Record<string, RegExp>> = {
  alnum: /[A-Za-z0-9]/,
  alpha: /[A-Za-z]/,
  blank: /[ \t]/,
  cntrl: /[^ -~\x80-\xff]/,
  digit: /\d/,
  graph: /[!-~]/,
  lower: /[a-z]/,
  print: /[ -~]/,
  punct: /[!-/:-@[-`{-~]/,
  space: /[ \t-\r]/,
  upper: /[A-Z]/,
  xdigit: /[\dA-Fa-f]/,
};

/** Takes one byte that it accepts, or with `repeats` any number of them. */
interface Step {
  readonly accepts: (byte: string) => boolean;
  readonly repeats?: boolean;
}

const token = /\*+|\?|\[([!^]?)(?<=\[[!^]|\[(?![!^]))(\]?(?:\[:\w+:\]|\\.|[^\]\\])*)(?<!\[[!^]?)\]|\\.|./gs;
const member = /\[:(\w+):\]|\\?(.)(?:-\\?(.))?/gs;
const anything: Step = { accepts: () => true, repeats: true };
const isNoSlash = (byte: string) => byte !== '/';
const exactly = (wanted: string): Step => ({ accepts: (byte) => byte === wanted });

function classStep(members: string, isNegated: boolean): Step {
  const tests = Array.from(members.matchAll(member), ([, name, low = '', high = low]) =>
    name
      ? (byte: string) => namedClasses[name]?.test(byte) === true
      : (byte: string) => byte === low || (byte >= low && byte <= high),
  );
  return { accepts: (byte) => isNoSlash(byte) && tests.some((test) => test(byte)) !== isNegated };
}

function stepsOf(pattern: string): Step[] {
  return Array.from(pattern.matchAll(token), ([text, negation, members]): Step => {
    if (text.startsWith('*')) return text.length > 1 ? anything : { accepts: isNoSlash, repeats: true };
    if (text === '?') return { accepts: isNoSlash };
    if (members !== undefined) return classStep(members, negation !== '');
    // rsync matches nothing with a class that is not closed.
    return text === '[' || text === '\\' ? { accepts: () => false } : exactly(text.slice(-1));
  });
}

/** Follows all ways through the pattern at once, so that no pattern takes long. */
function walks(steps: readonly Step[], text: string, startsAtAnyName: boolean): boolean {
  const enter = (states: Set<number>, first: number) => {
    let index = first;
    for (states.add(index); steps[index]?.repeats; ) states.add(++index);
    return states;
  };
  let states = enter(new Set(), 0);
  for (const byte of text) {
    const next = new Set<number>();
    for (const index of states) if (steps[index]?.accepts(byte)) enter(next, index + (steps[index].repeats ? 0 : 1));
    if (startsAtAnyName && byte === '/') enter(next, 0);
    if (next.size === 0 && !startsAtAnyName) return false;
    states = next;
  }
  return states.has(steps.length);
}

/** Whether a path matches. An anchored pattern must match all of it, and any other its last names. */
export function wildcardMatcher(written: string, isAnchored: boolean): (path: string, isFolder: boolean) => boolean {
  const pattern = asBytes(written);
  if (!/[*?[]/.test(pattern)) return (path) => path === written || (!isAnchored && path.endsWith(`/${written}`));
  const steps = stepsOf(pattern);
  const isOfOneName = !isAnchored && !/\/|\*\*/.test(pattern);
  // `**/name` also matches at the top, and `name/***` the folder itself.
  const before = !isAnchored && pattern.startsWith('**') ? '/' : '';
  const after = pattern.endsWith('***') ? '/' : '';
  return (path, isFolder) =>
    isOfOneName
      ? walks(steps, asBytes(path.slice(path.lastIndexOf('/') + 1)), false)
      : walks(steps, before + asBytes(path) + (isFolder ? after : ''), !isAnchored);
}
