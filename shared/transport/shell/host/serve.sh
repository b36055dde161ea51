# The program that runs on the host, for dash, BusyBox ash and bash. Scripts run in a subshell of it, so all its names
# start with _d_. It prefers builtins: a read or a change starts one process. Comment lines and indentation are not sent.
# It comes after fresh.sh and relay.sh. The other files here are libraries, each sent with the first request that needs it.
#
# A change leaves the files OCCURRENCE.INDEX.{claim,end} in the journal. The second holds its status, and where its
# output lies in the shell's two logs. Descriptors 3 to 9 are the shell's own, and closed for all that it starts.

# A reply is its payload, the marker and a status line. No variable holds the whole marker, so "set" cannot print it.
_d_end() { printf '%s%s%s%s\n' "$2" "$_d_a" "$_d_b" "$1"; }
# What came before this is dropped. A scripted login may have left a job behind that prints to the same stream.
_d_begin() { [ -z "$_d_scripted" ] || _d_end begin; }
# After a refusal, unread input may follow. It must never be taken for a request.
_d_quit() { _d_tidy; _d_end "$1"; _d_exit; }
_d_exit() { _d_release; exit 0; }
# Ends the helper processes, also those that scripts have left, and closes the journal's files.
_d_release() {
  [ -z "$_d_log" ] || _d_retire
  [ -z "$_d_logger" ] || wait $_d_logger
  _d_logger=
  exec 3<&- 4<&- 5<&- 6<&- 8>&- 9>&-
  # shellcheck disable=SC1090 # Scripts write these.
  for _d_x in ${_d_j:+"$_d_j"/tmp/release-$$-*}; do [ ! -f "$_d_x" ] || (cd "$_d_j/tmp" && . "$_d_x") >/dev/null; done
}
_d_tidy() {
  [ -z "$_d_limit" ] || _d_disarm
  [ "$_d_in" = /dev/null ] || rm -f "$_d_in"
  [ -z "$_d_held" ] || rm -rf "$_d_held"
}

_d_take() {
  [ -z "$_d_plaindd" ] || { dd ibs=1 obs=65536 count=$1; return; }
  [ $1 -lt 1048576 ] || dd bs=1048576 count=$(($1 / 1048576)) iflag=fullblock || return
  [ $(($1 % 1048576)) = 0 ] || dd bs=$(($1 % 1048576)) count=1 iflag=fullblock
}
# dd succeeds on short input. The dot that follows proves that all of it came.
_d_whole() { read -r _d_x && [ "$_d_x" = . ] || _d_quit short; }
# A long request comes as the function _d_do and "return 7", which proves that all of it came.
# Arguments: its bytes or the word "line", and a word if no input follows.
_d_long() { _d_define "$@"; [ $? = 7 ] || _d_quit short; _d_do; }
_d_define() {
  # The parser reads in blocks, so it would swallow any input. In bash and ksh it waits for the end of the stream.
  if [ -n "$2" -a -z "$BASH_VERSION$KSH_VERSION" -a -p /proc/self/fd/0 -a -r /proc/self/fd/0 ]; then
    # shellcheck disable=SC1091 # The controller writes it.
    command . /proc/self/fd/0
  elif [ $1 = line ]; then read -r _d_l && command eval "$_d_l"
  else command eval "$(_d_take $1)"
  fi
}
_d_spool() { _d_in=$_d_w.in; _d_take $1 >"$_d_in" || _d_quit gone; _d_whole; }
# shellcheck disable=SC2059 # The argument is a format.
_d_inline() { _d_in=$_d_w.in; printf "$1" >"$_d_in" || _d_quit gone; }

# Sets _d_state, and _d_born, which tells a process from a later one with its id.
_d_process() {
  _d_state=S _d_born=0
  [ -e /proc/self/stat ] || { kill -0 $1; return; }
  read -r _d_x </proc/$1/stat || return
  set -- ${_d_x##*) }
  _d_state=$1 _d_born=${20}
  [ $1 != Z ]
}

_d_current() {
  _d_top=-1
  while read -r _d_x; do [ $_d_x -le $_d_top ] || _d_top=$_d_x; done <"$_d_j/epochs"
  [ $_d_top -le $_d_epoch ]
}
# Arguments: folder, boot id, epoch, and a word if the request runs no script.
_d_enter() {
  _d_j=$1 _d_w=$1/_$_d_id _d_epoch=$3
  [ "$2" = "$_d_boot" -a -O "$1" -a ! -L "$1" -a -d "$1/tmp" -a -s "$1/epochs" ] || _d_quit gone
  _d_current || _d_quit fenced
  [ $_d_top = $3 ] || echo $3 >>"$1/epochs" || _d_quit gone
  if [ -n "$4" ]; then _d_unstamped=1; else _d_fresh || _d_outdated; fi
}
# It stays to clear up, as its account may no longer be let in. But input that is on its way must not be read as requests.
_d_outdated() {
  [ -z "$_d_fed" ] || _d_quit stale
  _d_release
  _d_end stale
  _d_serve
}

_d_body() {
  [ -z "$_d_limit$_d_held" ] || /bin/sh -c 'echo $PPID' >"$_d_w.pid"
  [ -z "$_d_tmout" ] || export TMOUT="$_d_tmout"
  export DROVER_TMP="$_d_j/tmp"
  eval "$_d_script"
}
_d_ended() { _d_status="done $1"; [ -z "$_d_limit" ] || _d_disarm; }

_d_read() {
  _d_script=$1
  true >"$_d_w.err" || _d_quit gone
  [ -n "$_d_scripted" -a -z "$_d_streams" ] || { _d_look; return; }
  # The reply goes in one piece, so that nothing comes between its parts.
  { _d_begin; _d_look; } >>"$_d_w.reply" && cat "$_d_w.reply" || { rm -f "$_d_w.reply"; _d_quit gone; }
  true >"$_d_w.reply"
}
_d_look() {
  _d_text=
  if _d_relays; then
    { _d_x=$(exec 4>>"$_d_w.err"; _d_relay); } 3>&1
    _d_ended ${_d_x:-255}
  # In ksh printf is a program, which takes no long argument.
  elif [ -n "$_d_gathers" -a -z "$KSH_VERSION" ]; then
    _d_text=$(exec <"$_d_in" 2>>"$_d_w.err" 3<&- 4<&- 5<&- 6<&- 7>&- 8>&- 9>&-; _d_body)
    _d_ended $?
  else
    (_d_body) <"$_d_in" 2>>"$_d_w.err" 3<&- 4<&- 5<&- 6<&- 7>&- 8>&- 9>&-
    _d_ended $?
  fi
  [ ! -s "$_d_w.err" ] || { _d_end stderr "$_d_text"; _d_text=; cat "$_d_w.err"; true >"$_d_w.err"; }
  _d_end "$_d_status" "$_d_text"
  _d_text=
}

_d_over() { [ -e "$_d_e.end" ] || ! { kill -0 $_d_p || kill -0 $_d_q; }; }
# Told of each command that exits. If a background child holds its pipes, stops the collectors after a quiet second.
# It removes the log's file ".3" before it looks for ".end", and the shell looks for the one after writing the other,
# so it never stops them during a later command. It makes no file, as the journal may be in the midst of its removal.
# Idle collectors end with the shell: a line of several words names new ones, an empty one says they are busy or gone.
_d_watch() {
  while read -r _d_e _d_l; do
    [ -z "$_d_l" ] || { set -- $_d_l; _d_p=$1 _d_q=$2 _d_log=$3 _d_j=${_d_l#* * * }; }
    _d_live=${_d_e:+$_d_p $_d_q}
    [ -n "$_d_e" -a -z "$_d_l" ] || continue
    _d_e=$_d_j/$_d_e _d_last=. _d_n=0
    _d_over || sleep $_d_pause || sleep 1
    ! _d_over || continue
    rm -f "$_d_j/$_d_log.3"
    until [ -e "$_d_e.end" ]; do
      _d_size=$(ls -ln "$_d_j/$_d_log.out" "$_d_j/$_d_log.err")
      set --
      for _d_l in $_d_live; do
        _d_process $_d_l || continue
        set -- "$@" $_d_l
        [ $_d_state = S ] || _d_last=.
      done
      [ $# != 0 ] || break
      [ "$_d_size" != "$_d_last" -a $((_d_n += 1)) -le 60 ] || { kill "$@"; break; }
      _d_live=$* _d_last=$_d_size
      sleep 1
    done
  done
  for _d_p in $_d_live; do [ ! /proc/$_d_p/cwd -ef "$_d_j" ] || kill $_d_p; done
  # Secret output that nobody has collected waits ten minutes for a successor.
  _d_n=0
  [ -n "$_d_j" -a -s "$_d_j/secret" ] || return
  {
    while [ -s "$_d_j/secret" -a $((_d_n += 1)) -le 600 ]; do sleep 1; done
    [ $_d_n -le 600 ] || rm -f "$_d_j/_$_d_id"-*.out "$_d_j/_$_d_id"-*.err
  } &
}

_d_serve() {
  read -r _d_p _d_x </proc/self/stat || _d_p=$$
  _d_process $_d_p
  _d_owner="$_d_p $_d_born"
  while _d_in=/dev/null _d_limit= _d_signals= _d_lax= _d_secret= _d_fed= _d_held= _d_streams= _d_gathers= _d_note=; read -r _d_l; do
    _d_begin
    eval "$_d_l"
    _d_tidy
  done
  _d_exit
}

exec 2>/dev/null 8>&1
# bash takes options from the environment, and gives up a "read" after TMOUT seconds.
set +aefuC
_d_tmout=$TMOUT _d_shell=$1 _d_home=$2 drover_login_path=$PATH drover_login_home=$HOME
unset TMOUT
# shellcheck disable=SC2164 # Any folder will do.
[ -r "$PWD" ] || cd || cd /tmp
_d_where
_d_here=$_d_x
_d_login || _d_scripted=1
_d_first=$_d_facts
[ -e /proc/self/stat ] || dd iflag=fullblock count=0 </dev/null || _d_plaindd=1
read -r _d_boot </proc/sys/kernel/random/boot_id || _d_boot=$(sysctl -n kern.bootsessionuuid || sysctl -n kern.boottime)
{ exec 7>&1 >&8 8>&-; _d_serve; } | { exec >/dev/null 8>&-; _d_watch; }
