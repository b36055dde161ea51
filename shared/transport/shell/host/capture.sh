# Output goes through pipes, as a command that reopens /dev/stdout would truncate a file. Starting a collector for
# each pipe would cost more than most commands, so one `cat PIPE = PIPE = ...` serves many: it reads a pipe until
# all writers have gone, and its complaint about the missing file `=` then says that the log is complete.
# Descriptors, for output and errors: 3 and 4 hear the collectors, 5 and 6 read the logs, 8 and 9 write them.
_d_writes() { [ /proc/$1/fd/1 -ef /proc/self/fd/$2 ]; }
# A collector may have been killed long ago, and its id given to another process.
_d_stop() { [ -e /proc/self/fd ] && ! _d_writes $1 $2 || { kill $1; wait $1; }; }
_d_retire() { echo >&7; _d_stop $_d_cat1 8; _d_stop $_d_cat2 9; _d_log=; }
_d_cat() {
  _d_l=
  for _d_x in $_d_rounds; do _d_l="$_d_l $1 ="; done
  cd "$_d_j" && LC_ALL=C exec cat $_d_l
}
_d_collectors() {
  if [ -n "$_d_log" ]; then
    _d_writes $_d_cat1 8 && _d_writes $_d_cat2 9 && [ -p "$_d_j/$_d_log.1" -a -p "$_d_j/$_d_log.2" ] && return
    _d_retire
  fi
  # One command each where cat complains only at the end, or the kernel does not tell the length of a log.
  [ -n "$_d_rounds" ] || case $(cd "$_d_j" && LC_ALL=C exec cat = /proc/$$/fdinfo/0 2>&1) in
    # A dot for each of the 64 commands that one pair of collectors serves.
    *=*pos:*) _d_rounds='. . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . ';;
    *=*) _d_rounds=.;;
    *) _d_quit gone
  esac
  set -- "$_d_w-$((_d_logs += 1))"
  # shellcheck disable=SC2094 # The logs are read while they grow.
  mkfifo "$1.1" "$1.2" "$1.3" "$1.4" "$1.5" && true >"$1.remark" &&
    command exec 8>>"$1.out" 9>>"$1.err" 5<"$1.out" 6<"$1.err" || _d_quit gone
  _d_log=${1##*/} _d_left=$(((${#_d_rounds} + 1) / 2)) _d_to1=0 _d_to2=0
  _d_cat $_d_log.1 >&8 7<>"$1.5" 2>"$1.3" 3<&- 4<&- 5<&- 6<&- 8>&- 9>&- & _d_cat1=$!
  _d_cat $_d_log.2 >&9 2>"$1.4" 3<&- 4<&- 5<&- 6<&- 7>&- 8>&- 9>&- & _d_cat2=$!
  exec 3<"$1.3" 4<"$1.4"
  printf '%s\n' "new $_d_cat1 $_d_cat2 $_d_log $_d_j" >&7
}
_d_drained() { read -r _d_x || _d_left=1; case $_d_x in '' | *=*) ;; *) _d_status=full _d_left=1; esac; }
# Sends a log from one offset to the other, or leaves that text in _d_text. The command may have deleted the log.
_d_send() {
  _d_text=
  [ -n "$2" ] && [ $(($2 - $1)) -le 2048 ] || { cat; return; }
  while IFS= read -r _d_x; do _d_text=$_d_text$_d_x$_d_nl; done
  _d_text=$_d_text$_d_x
  # "read" drops NUL bytes, which shows in the length.
  [ ${#_d_text} = $(($2 - $1)) ] || { _d_text=; tail -c +$(($1 + 1)) /proc/self/fd/0; }
}
_d_blank() { for _d_x in "$1.out" "$1.err"; do [ ! -s "$_d_x" ] || true >"$_d_x"; done; }
# Empties the logs of all shells. The file "logs" lists where each command began to write, and "task" says for which occurrence.
_d_drop() {
  while read -r _d_l _d_x; do _d_blank "$_d_j/$_d_l"; done <"$_d_j/logs"
  true >"$_d_j/logs"
  [ ! -s "$_d_j/secret" ] || true >"$_d_j/secret"
}
_d_is_task() { read -r _d_x <"$_d_j/task" && [ "$_d_x" = "$1" ]; }
_d_forget() { ! _d_is_task "$1" || { echo - 1<>"$_d_j/task"; _d_drop; }; _d_end 'done 0'; }
# Starts over in a log that has been emptied.
_d_rewind() {
  [ $_d_to1 = 0 -o -s /proc/self/fd/8 ] || { _d_to1=0; exec 5</proc/self/fd/8; }
  [ $_d_to2 = 0 -o -s /proc/self/fd/9 ] || { _d_to2=0; exec 6</proc/self/fd/9; }
}
# Root removes the journals of accounts that a change has removed or renumbered.
_d_orphans() {
  _d_swept=$_d_w.swept
  true >"$_d_swept"
  for _d_l in "${_d_j%/*}" /dev/shm /tmp /var/tmp; do
    for _d_x in "$_d_l"/.drover-????????????????; do [ ! -d "$_d_x" -o -O "$_d_x" ] || set -- "$@" "$_d_x"; done
  done
  [ $# = 0 ] || find "$@" -prune -nouser -exec rm -rf {} + >/dev/null
}
_d_capture() {
  echo $_d_log $_d_to1 $_d_to2 ${_d_e##*/} >>"$_d_j/logs"
  echo >&7
  # The shell tells a signal from an exit status above 128 only by a remark on its own standard error.
  set -- "$_d_j/$_d_log"
  if _d_relays; then
    _d_x=$(exec 2>>"$1.remark" 3>"$1.1" 4>"$1.2"; _d_relay loosely)
    [ -n "$_d_x" ]
  else
    (_d_body) >"$1.1" 2>"$1.2" <"$_d_in" 3<&- 4<&- 5<&- 6<&- 7>&- 8>&- 9>&-
    _d_x=$?
  fi 2>>"$1.remark" || _d_quit full
  [ ! -s "$1.remark" ] || { true >"$1.remark"; [ -z "$_d_signals" -o $_d_x -le 128 ] || _d_x=$((128 - _d_x)); }
  _d_ended $_d_x
  echo "${_d_e##*/}" >&7
  _d_drained <&3
  _d_drained <&4
  [ -z "$_d_secret" ] || [ ! -s "$1.out" -a ! -s "$1.err" ] || echo >>"$_d_j/secret"
  set -- $_d_to1 $_d_to2
  _d_to1= _d_to2=
  if [ "$_d_rounds" != . ]; then
    # The position in an emptied log is out of date until something is written.
    [ -s /proc/self/fd/8 ] && read -r _d_x _d_to1 </proc/self/fdinfo/8 || _d_to1=0
    [ -s /proc/self/fd/9 ] && read -r _d_x _d_to2 </proc/self/fdinfo/9 || _d_to2=0
  fi
  echo "$_d_status$_d_nl$_d_log $1 $2 $_d_to1 $_d_to2" >"$_d_e.end" && [ -e "$_d_j/$_d_log.3" ] || _d_left=1
  # A child that still holds these pipes must not write into the next command's output.
  [ $((_d_left -= 1)) != 0 ] || _d_retire
  [ -z "$_d_root" ] || [ "${_d_swept:-$_d_stamp}" -nt /etc/passwd ] || _d_orphans
  _d_begin
  _d_send $1 $_d_to1 <&5
  [ "$_d_to2" = $2 ] || { _d_end stderr "$_d_text"; _d_send $2 $_d_to2 <&6; }
  _d_end "$_d_status" "$_d_text"
}
_d_piped() {
  _d_e=$_d_w.$((_d_reads += 1)) _d_script=$1
  _d_collectors
  _d_rewind
  set -- "$_d_j/$_d_log" $_d_to1$_d_to2
  _d_capture
  # Nobody collects a read. Behind a change's output, it is dropped with that.
  [ $2 != 00 ] || _d_blank "$1"
}
# Arguments: entry, content, script. The claim comes before the second look at the epochs, and a successor records
# its epoch before it lists the claims, so one of the two sees the other.
_d_change() {
  _d_e=$_d_j/$1 _d_script=$3
  # A logger has one facility.
  [ -z "$_d_note" ] || case $_d_logging in "$_d_log $_d_facility") ;; "$_d_log "*) _d_retire; esac
  _d_collectors
  _d_x=
  set -C; { printf '%s\n%s.\n' "$_d_owner" "$2"; _d_x=$?; } >"$_d_e.claim"; set +C
  [ -n "$_d_x" ] || { [ -e "$_d_e.claim" ] || _d_quit gone; _d_end taken; return; }
  [ $_d_x = 0 ] || { rm -f "$_d_e.claim"; _d_quit gone; }
  _d_current || { rm -f "$_d_e.claim"; _d_quit fenced; }
  # A task changes nothing until the results of all earlier ones are stored.
  _d_is_task "${1%.*}" || { echo "${1%.*}" 1<>"$_d_j/task" && _d_drop; } || { rm -f "$_d_e.claim"; _d_quit gone; }
  _d_rewind
  [ -z "$_d_note" ] || _d_tell
  _d_capture
}
