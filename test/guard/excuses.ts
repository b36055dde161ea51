// Where Drover means to differ, since Ansible loses or exposes data. An excuse holds for one path and one field.

const itemsOf = ({ results }) => results.flatMap((result) => result.results ?? [result]);
const canonical = (path) => path?.replace('/srv/g/l/', '/srv/g/a/');
const pathOf = (result) => canonical(result?.stat?.path ?? result?.dest ?? result?.path);
const pathsWhere = (outcome, test) => new Set(itemsOf(outcome).filter(test).map(pathOf));

/** The result that a field such as `task 2.results.1.mode` belongs to. */
function resultAt({ results }, [task, inner, index]) {
  const result = results[Number(task.slice('task '.length)) - 1];
  return inner === 'results' ? result?.results?.[index] : result;
}

/** A mode, given in octal or as a file's description begins. */
const bitsOf = (text) =>
  Number.parseInt(
    ...(/^\d+$/.test(text) ? [text, 8] : [text.slice(1, 10).replace(/[^-]/g, '1').replaceAll('-', '0'), 2]),
  );

/** The same but for rights of group and others, one of them to read or write, which Drover has withheld. */
function isNarrower(want, got) {
  if (typeof want !== 'string' || typeof got !== 'string' || want.slice(10) !== got.slice(10)) return false;
  const [wide, narrow] = [want, got].map(bitsOf);
  const withheld = wide ^ narrow;
  return (narrow & withheld) === 0 && withheld <= 0o077 && (withheld & 0o066) !== 0;
}

/** Ansible has left its upload's mode on a file, or written one and then failed before it set the mode. */
function narrowedModes(reference) {
  const paths = pathsWhere(
    reference,
    ({ mode, msg }) => /^0(650|654|744)$/.test(mode) || /^ch(own|grp) failed/.test(msg),
  );
  return ({ field, want, got }) => {
    if (field[0] === 'files') return paths.has(field[1]) && isNarrower(want, got);
    if (!paths.has(pathOf(resultAt(reference, field)))) return false;
    return field.at(-1) === 'mode' ? isNarrower(want, got) : /^[rwx](grp|oth)$/.test(field.at(-1)) && got === false;
  };
}

/** Ansible replaces a file by a link to itself, which Drover refuses. */
function linksToThemselves(outcome) {
  const isRefusal = (result) => /^Error while replacing: .* are the same file/.test(result?.msg);
  const paths = pathsWhere(outcome, isRefusal);
  const others = (arrivals) =>
    arrivals
      .split(' ')
      .filter(
        (path, at, all) =>
          path && !paths.has(path) && path !== all.slice(0, at).findLast((earlier) => !paths.has(earlier)),
      )
      .join();
  return ({ field, want, got }) => {
    if (paths.size === 0) return false;
    if (field[0] === 'files') return paths.has(field[1]) && /^l/.test(want);
    if (field[0] === 'arrivals') return others(want) === others(got);
    const result = resultAt(outcome, field);
    // A loop's own status follows from its items', which are compared as well.
    return isRefusal(result) || (/^(changed|failed)$/.test(field[1]) && result?.results?.some(isRefusal));
  };
}

/** Gives a test of one difference between these outcomes of a play. */
export function excusesFor(reference, outcome) {
  const excuses = [narrowedModes(reference), linksToThemselves(outcome)];
  return (difference) => excuses.some((excuse) => excuse(difference));
}
