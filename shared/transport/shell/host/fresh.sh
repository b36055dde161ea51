# Whether this shell is still what a new login would give. It is part of the program in serve.sh.
#
# A login is "scripted" if it runs shell code that could look at anything, or start a job that prints later. Such a shell
# serves until the host's next change. Any other login depends only on its folder, on constants in bash's start-up
# files, and on the configuration of PAM and sudo. The controller sets _d_moved when the host has been changed.

# Adds the constants that a start-up file sets to _d_facts. Fails if it does more before it leaves a shell without a terminal.
# shellcheck disable=SC2016 # These are lines of that file.
_d_inert() {
  [ -e "$1" ] || return 0
  while read -r _d_x || [ -n "$_d_x" ]; do
    case $_d_x in
      '' | '#'*) ;;
      'case $- in') read -r _d_x; read -r _d_p; [ "$_d_x$_d_p" = '*i*) ;;*) return;;' ]; return;;
      '[ -z "$PS1" ] && return' | '[ -z "${PS1-}" ] && return' | '[[ $- != *i* ]] && return') return 0;;
      *[!A-Za-z0-9\ \"\$/:=_.-]*) return 1;;
      'export '* | 'umask '*) _d_facts="$_d_facts $_d_x";;
      *) return 1
    esac
  done <"$1"
}
# Fails for a scripted login. Otherwise _d_facts holds what its own .bashrc sets. The system's is read once, and then watched.
_d_login() {
  _d_facts=
  [ -z "$_d_scripted" ] || return
  [ -n "$_d_shell" ] || return 0
  [ -x "$_d_home" -a -z "$BASH_ENV" -a ! -e "$_d_home/.ssh/rc" -a ! -e /etc/ssh/sshrc ] || return
  case ${_d_shell##*/} in
    bash) [ -n "$_d_stamp" ] || _d_inert /etc/bash.bashrc && _d_facts= && _d_inert "$_d_home/.bashrc";;
    sh | dash | ash) ;;
    *) false
  esac
}
# A folder that was moved, or hidden by a mount, is no longer the one that its path leads to.
_d_where() { [ . -ef "$PWD" ]; _d_x=$?; [ . -ef "$_d_home" ]; _d_x=$_d_x$?; }

# Whether a request that ignores accounts may use this shell, although the file _d_x has changed.
_d_excused() {
  case $_d_lax:$_d_root in 1:root:*) ;; *) return 1; esac
  case $_d_x in
    /etc/passwd) read -r _d_x <$_d_x && [ "$_d_x" = "$_d_root" ];;
    /etc/group | /etc/security/limits.*) ;;
    *) false
  esac
}
# PAM and sudo may be told to read further files, and a file may be put back with its old time.
_d_settled() {
  set --
  for _d_x in /etc /etc/default /etc/pam.d /etc/security /etc/security/*.d /etc/sudoers.d; do
    [ ! -r $_d_x ] || set -- "$@" $_d_x/
  done
  _d_x=$(find "$@" -maxdepth 1 -cnewer "$_d_stamp") && [ -z "$_d_x" ] && _d_unsure=
}
_d_fresh() {
  if [ -z "$_d_stamp" ]; then
    [ -z "$_d_unstamped" ] || return
    _d_stamp=$_d_w.stamp
    true >"$_d_stamp"
    # The controller puts the paths here. They also show what other executors and programs have changed.
    for _d_x in $LOGIN_FILES; do
      case $_d_x in *[!A-Za-z0-9/._-]*) continue; esac
      if [ -e $_d_x ]; then _d_seen="$_d_seen $_d_x"; else _d_unseen="$_d_unseen $_d_x"; fi
    done
    [ ! -O /etc/passwd ] || read -r _d_root </etc/passwd
    # In some shells any file is newer than one that was removed.
    [ ! "$_d_stamp" -nt "$_d_stamp.none" ] || _d_needed=$_d_seen
  else
    for _d_x in $_d_seen; do [ "$_d_stamp" -nt $_d_x ] || _d_excused || return; done
    for _d_x in $_d_needed; do [ -e $_d_x ] || return; done
    for _d_x in $_d_unseen; do [ ! -e $_d_x ] || return; done
  fi
  _d_where
  [ $_d_x = $_d_here ] || return
  [ -z "$_d_moved" ] || { _d_login && [ "$_d_facts" = "$_d_first" ] && _d_moved= _d_unsure=$_d_become; } || return
  [ -z "$_d_unsure" -o -n "$_d_lax" ] || _d_settled
}
