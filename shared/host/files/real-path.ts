import { sh } from '../../transport/script.ts';
import { orStandIn, standInFunction } from './stand-ins.ts';

const printLinkText = 'import os, sys; os.write(1, os.readlink(os.fsencode(sys.argv[1])) + b"\\n")';

/**
 * Defines `link_text`, and `real_path`, which prints where an operand leads, even if nothing is there. `readlink -f` is
 * given no dangling link: GNU's never ends for one such as `a -> a/b`, and BusyBox's follows it from the working folder.
 * An older macOS has no `-f` at all.
 */
export const realPathFunction = sh`${standInFunction}
link_text() { readlink "$1" ${orStandIn('readlink', sh`[ ! -L "$1" ]`, printLinkText, sh`"$1"`)}; }
real_path() {
  [ -e "$1" ] && readlink -f "$1" 2>/dev/null && return
  end=$1 hops=0
  until [ -d "$end" ]; do
    while [ "\${end%/}" != "$end" ]; do end=\${end%/}; done
    [ -L "$end" ] || break
    [ $((hops += 1)) -le 40 ] || return
    text=$(link_text "$end" && echo .) || return; text=\${text%?.}
    case $text in /*) end=$text;; *) end=\${end%/*}/$text;; esac
  done
  (cd -P "$end" && pwd -P || { cd -P "\${end%/*}/" && printf '%s\\n' "\${PWD%/}/\${end##*/}"; }) 2>/dev/null || printf '%s\\n' "$end"
}`;
