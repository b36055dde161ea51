import { ModuleFailure } from '../../../host/failure.ts';
import { textToEdit } from '../../../host/files/text-file.ts';
import { followedBy, type Plan, type Report, type Work } from '../../../host/plan.ts';
import { editFile } from '../../../modules/files/support/edit.ts';
import { sh } from '../../../transport/script.ts';
import { joinLines, linesOf } from '../../../utilities/lines.ts';
import { barredBy } from '../planning.ts';
import { type Host, telling } from '../resource.ts';

/** A file's new text, and what to call the change. */
export interface Edit {
  readonly text: string;
  readonly message: string;
  /** What the diff shows in place of the whole texts, if anything. */
  readonly shown?: { readonly before: string; readonly after: string } | false;
  /** The mode to give the file once it is written. */
  readonly mode?: string | undefined;
  /** Fails a real run. A preview reports the change. */
  readonly obstacle?: ModuleFailure | undefined;
}

/** Undefined if no line is to go. */
export function withoutLines(text: string, goes: (line: string, index: number) => boolean): Edit | undefined {
  const lines = linesOf(text);
  const left = lines.filter((line, index) => !goes(line, index));
  return left.length < lines.length ? { text: joinLines(left), message: 'removed' } : undefined;
}

export function tellingEdit(title: string, before: string, edit: Edit): Report {
  const { message, shown = { before, after: edit.text } } = edit;
  return telling('ensure', {
    message,
    diff: shown ? { ...shown, before_header: title, after_header: title } : undefined,
  });
}

/** Work that writes the whole text, so that it can stand for the edits of that text before it. */
export const asRewrite = (work: Work, subject: string, { text }: Edit): Work => ({
  ...work,
  effect: { kind: 'rewrite', subject, text },
});

interface TextPlace {
  readonly path: string;
  readonly mustExist?: boolean;
  /** The file is a mount of its own, as /etc/hosts is in a container, and so can only be written into. */
  readonly isMounted?: boolean;
}

/** Edits a text file, atomically unless it has other names. `edit` gives undefined to leave it alone. */
export async function planText(host: Host, place: TextPlace, edit: (text: string) => Edit | undefined): Promise<Plan> {
  const { target } = host;
  const { path, mustExist, isMounted = path === '/etc/hosts' } = place;
  let decided: { readonly exists: boolean; readonly before: string; readonly edited: Edit | undefined } | undefined;
  const editor = {
    edit(read: string | undefined) {
      const before = textToEdit(target, isMounted && read !== undefined ? path : undefined, read ?? '');
      decided = { exists: read !== undefined, before, edited: edit(before) };
      return { text: decided.edited?.text };
    },
    report: () => (decided?.edited ? tellingEdit(path, decided.before, decided.edited) : {}),
  };
  const plan = await editFile(
    { path, unsafe_writes: isMounted, keepsHardLinks: true },
    { ...editor, keepsMode: true },
    target,
  );
  const [{ work }, { exists, edited } = {}] = [plan, decided];
  const obstacle = mustExist && !exists ? new ModuleFailure(`${path} does not exist.`) : edited?.obstacle;
  if (obstacle || !work || !edited) return barredBy(obstacle, plan);

  function finished(written: Work, done: Edit): Work {
    if (done.mode) return followedBy(written, [{ script: sh`chmod ${done.mode} ${path}` }]);
    return isMounted && exists ? asRewrite(written, path, done) : written;
  }
  function failed(failure: ModuleFailure): Promise<Plan> {
    if (isMounted || !failure.message.includes('Device or resource busy')) throw failure;
    return planText(host, { ...place, isMounted: true }, edit);
  }
  return { ...plan, work: () => [work()].flat().map((only) => finished(only, edited)), failed };
}
