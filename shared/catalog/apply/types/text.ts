import { ModuleFailure } from '../../../host/failure.ts';
import { textToEdit } from '../../../host/files/text-file.ts';
import type { Plan, Report, Work } from '../../../host/plan.ts';
import { editFile } from '../../../modules/files/support/edit.ts';
import { barredBy } from '../planning.ts';
import { type Host, telling } from '../resource.ts';

/** A file's new text, and what to call the change. */
export interface Edit {
  readonly text: string;
  readonly message: string;
}

export const tellingEdit = (title: string, before: string, { text, message }: Edit): Report =>
  telling('ensure', { message, diff: { before, after: text, before_header: title, after_header: title } });

/** Work that writes the whole text, so that it can stand for the edits of that text before it. */
export const asRewrite = (work: Work, subject: string, { text }: Edit): Work => ({
  ...work,
  effect: { kind: 'rewrite', subject, text },
});

/** Edits a text file atomically. `edit` gives undefined to leave it alone. */
export async function planText(
  { target }: Host,
  { path, mustExist }: { readonly path: string; readonly mustExist?: boolean },
  edit: (text: string) => Edit | undefined,
): Promise<Plan> {
  // In a container /etc/hosts is a bind mount, which can only be written into.
  const isInPlace = path === '/etc/hosts';
  let decided: { readonly exists: boolean; readonly before: string; readonly edited: Edit | undefined } | undefined;
  const editor = {
    edit(read: string | undefined) {
      const before = textToEdit(target, isInPlace && read !== undefined ? path : undefined, read ?? '');
      decided = { exists: read !== undefined, before, edited: edit(before) };
      return { text: decided.edited?.text };
    },
    report: () => (decided?.edited ? tellingEdit(path, decided.before, decided.edited) : {}),
  };
  const plan = await editFile({ path, unsafe_writes: isInPlace }, { ...editor, keepsMode: true }, target);
  if (!decided?.exists) return barredBy(mustExist && new ModuleFailure(`${path} does not exist.`), plan);
  const [{ work }, { edited }] = [plan, decided];
  if (!isInPlace || !work || !edited) return plan;
  return { ...plan, work: () => [work()].flat().map((only) => asRewrite(only, path, edited)) };
}
