import { DroverError } from '../utilities/diagnostic.ts';

/** POSIX shell source. Only `sh` and `Script.verbatim` make one, so that users' text is quoted unless code says otherwise. */
export class Script {
  private constructor(
    readonly text: string,
    /** What `-vvv` quotes of it: the user's command or a package manager's, without all that is around it. */
    readonly gist?: string | undefined,
  ) {}

  static verbatim(text: string): Script {
    return new Script(text);
  }

  static lines(scripts: readonly Script[]): Script {
    return new Script(scripts.map((script) => script.text).join('\n'));
  }

  withGist(gist: string | undefined): Script {
    return new Script(this.text, gist);
  }
}

export function quote(word: string): string {
  if (word.includes('\0')) throw new DroverError('A command or path cannot hold a NUL character.');
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export type ScriptPart = string | number | bigint | Script | readonly ScriptPart[];

function render(part: ScriptPart): string {
  if (part instanceof Script) return part.text;
  return typeof part === 'object' ? part.map(render).join(' ') : quote(String(part));
}

/** Quotes each value as one word. A list gives one word per entry, and a `Script` goes in as it is. */
export function sh(source: TemplateStringsArray, ...parts: ScriptPart[]): Script {
  return Script.verbatim(source.reduce((text, literal, index) => text + render(parts[index - 1] ?? []) + literal));
}
