import { ModuleFailure, requireSuccess } from '../../../host/failure.ts';
import type { Target } from '../../../transport/api.ts';
import { Script, sh } from '../../../transport/script.ts';

const word = 'section-5d1c9e';

/** Programs start faster and complain in known words in the C locale. `$locale` keeps the user's. */
export const plainLocale = sh`locale=\${LC_ALL-}; export LC_ALL=C`;
/** Takes back `plainLocale`, for a program of the user's. */
export const usersLocale = sh`LC_ALL=$locale; [ -n "$LC_ALL" ] || unset LC_ALL`;

/** It holds no NUL, as output that does costs the host a process. */
export const dividerOf = (mark: string): string => `\x1e${mark}\x1f`;
export const printDivider = (mark: string): Script => sh`printf '\\036%s\\037' ${mark}`;

/** Runs scripts in one shell, and marks where the output of each begins. */
export const joinSections = (sections: readonly Script[]): Script =>
  Script.lines([
    sh`section() { ${printDivider(word)}; }`,
    ...sections.map((section) => sh`section; ${section}`),
    sh`:`,
  ]);

/** What follows each divider that holds `mark`. */
export function sectionsIn(output: Buffer, mark: string): Buffer[] {
  const divider = Buffer.from(dividerOf(mark));
  const sections: Buffer[] = [];
  for (let start = output.indexOf(divider); start >= 0; ) {
    const end = output.indexOf(divider, start + divider.length);
    sections.push(output.subarray(start + divider.length, end < 0 ? undefined : end));
    start = end;
  }
  return sections;
}

/** The outputs of `joinSections`, after whatever was printed before them. */
export function splitSections(output: Buffer, count: number, mark = word): Buffer[] {
  const sections = sectionsIn(output, mark);
  // Content can add a divider but never remove one, so the right count proves the right split.
  if (sections.length !== count) throw new ModuleFailure('The host gave an answer that cannot be read.');
  return sections;
}

/** Runs several scripts in one round trip, and gives the output of each. Only `exit` in one of them is a failure. */
export async function readSections(target: Target, sections: readonly Script[]): Promise<Buffer[]> {
  const reply = await target.read(Script.lines([plainLocale, joinSections(sections)]));
  return splitSections(requireSuccess(reply).stdout, sections.length);
}
