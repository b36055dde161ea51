import { sh } from '../../transport/script.ts';

/**
 * Defines `real_path`, which prints where an operand leads, even if nothing is there. `readlink -f` is given no
 * dangling link: GNU's never ends for one such as `a -> a/b`, and BusyBox's follows it from the working folder.
 */
export const realPathFunction = sh`real_path() {
  end=$1 hops=0
  while [ ! -e "$end" ]; do
    while [ "\${end%/}" != "$end" ]; do end=\${end%/}; done
    [ -L "$end" ] || break
    [ $((hops += 1)) -le 40 ] || return
    text=$(readlink "$end"; echo .); text=\${text%?.}
    case $text in /*) end=$text;; *) end=\${end%/*}/$text;; esac
  done
  if [ -d "\${end%/*}/" ]; then readlink -f "$end"; else printf '%s\\n' "$end"; fi
}`;
