import { converge } from '../../../host/converge.ts';
import { editFile } from '../../../modules/files/support/edit.ts';
import type { Change, Host } from '../resource.ts';

/** A file's new text, and what to call the change. */
export interface Edit {
  readonly text: string;
  readonly message: string;
}

export const textChange = (title: string, before: string, { text, message }: Edit): Change => ({
  message,
  diff: { before, after: text, before_header: title, after_header: title },
});

/** Edits a text file atomically. `edit` gets undefined if there is none, and gives undefined to leave it alone. */
export async function editText(host: Host, path: string, edit: (text: string | undefined) => Edit | undefined) {
  let changes: Change[] = [];
  const editor = {
    edit(before: string | undefined) {
      const edited = edit(before);
      changes = edited ? [textChange(path, before ?? '', edited)] : [];
      return { text: edited?.text };
    },
    report: () => ({ result: {} }),
  };
  // In a container /etc/hosts is a bind mount, which can only be written into.
  await converge(() => editFile({ path, unsafe_writes: path === '/etc/hosts' }, editor, host.target), host);
  return changes;
}
