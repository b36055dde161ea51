import { builtinReadLimit, closeOwnFiles, shell } from './program.ts';

/** Longer than the 7 days that a run may last. */
const staleDays = 8;
/** How many commands one pair of collectors serves. */
const commandsPerCollector = 64;

export const journalPrefix = '.drover-';

/** Functions that are sent with the first request that needs them. */
export const libraries = {
  // Arguments: name, epoch, the user's choice of folder, whether to create that. The home folder comes late, as tasks
  // often manage all of it.
  open: () => shell`
    _d_open() {
      case $3 in '~' | '~/'*) set -- "$1" $2 "$HOME$\{3#?}" $4; esac
      [ -z "$3" -o -z "$4" -o -d "$3" ] || mkdir -p "$3"
      _d_x=$3
      while [ ! -e "$_d_x" -a "$_d_x" != "$\{_d_x%/*}" ]; do _d_x=$\{_d_x%/*}; done
      for _d_x in "$_d_x" /var/lib /var/tmp "$HOME" /tmp /dev/shm; do
        [ -d "$_d_x" -a -w "$_d_x" ] || continue
        case $_d_x in /*) ;; *) _d_x=$PWD/$_d_x; esac
        _d_j=$_d_x/$1
        mkdir -m 700 "$_d_j" "$_d_j/tmp" && echo $2 >"$_d_j/epochs" &&
          { [ "$_d_x" != /var/tmp ] || { chmod u+x "$_d_j/epochs" && [ -x "$_d_j/epochs" ]; }; } ||
          { rm -rf "$_d_j"; continue; }
        set --
        for _d_e in "$_d_x"/${journalPrefix}????????????????; do
          [ "$_d_e" = "$_d_j" -o ! -O "$_d_e" -o -L "$_d_e" ] || set -- "$@" "$_d_e"
        done
        [ $# = 0 ] || find "$@" -prune -mtime +${staleDays - 1} -exec rm -rf {} + >/dev/null
        _d_end 'done 0' "$_d_boot$_d_nl$_d_j"
        return
      done
      _d_end homeless
    }
  `,

  // Output goes through pipes, as a command that reopens /dev/stdout would truncate a file. Starting a collector for
  // each pipe would cost more than most commands, so one `cat PIPE = PIPE = ...` serves many: it reads a pipe until
  // all writers have gone, and its complaint about the missing file `=` then says that the log is complete.
  // Descriptors, for output and errors: 3 and 4 hear the collectors, 5 and 6 read the logs, 8 and 9 write them.
  capture: () => shell`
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
        *=*pos:*) _d_rounds='${'. '.repeat(commandsPerCollector)}';;
        *=*) _d_rounds=.;;
        *) _d_quit gone
      esac
      set -- "$_d_w-$((_d_logs += 1))"
      mkfifo "$1.1" "$1.2" "$1.3" "$1.4" && true >"$1.remark" &&
        command exec 8>>"$1.out" 9>>"$1.err" 5<"$1.out" 6<"$1.err" || _d_quit gone
      _d_log=$\{1##*/} _d_left=$((($\{#_d_rounds} + 1) / 2)) _d_to1=0 _d_to2=0
      _d_cat $_d_log.1 >&8 2>"$1.3" ${closeOwnFiles} & _d_cat1=$!
      _d_cat $_d_log.2 >&9 2>"$1.4" ${closeOwnFiles} & _d_cat2=$!
      exec 3<"$1.3" 4<"$1.4"
      printf '%s\n' "new $_d_cat1 $_d_cat2 $_d_log $_d_j" >&7
    }
    _d_drained() { read -r _d_x || _d_left=1; case $_d_x in '' | *=*) ;; *) _d_status=full _d_left=1; esac; }
    # Sends a log from one offset to the other, or leaves that text in _d_text. The command may have deleted the log.
    _d_send() {
      _d_text=
      [ -n "$2" ] && [ $(($2 - $1)) -le ${builtinReadLimit} ] || { cat; return; }
      while IFS= read -r _d_x; do _d_text=$_d_text$_d_x$_d_nl; done
      _d_text=$_d_text$_d_x
      # "read" drops NUL bytes, which shows in the length.
      [ $\{#_d_text} = $(($2 - $1)) ] || { _d_text=; tail -c +$(($1 + 1)) /proc/self/fd/0; }
    }
    _d_capture() {
      echo >&7
      # The shell tells a signal from an exit status above 128 only by a remark on its own standard error.
      set -- "$_d_j/$_d_log"
      { (_d_body) >"$1.1" 2>"$1.2" <"$_d_in" ${closeOwnFiles}; _d_x=$?; } 2>>"$1.remark" || _d_quit full
      [ ! -s "$1.remark" ] || { true >"$1.remark"; [ -z "$_d_signals" -o $_d_x -le 128 ] || _d_x=$((128 - _d_x)); }
      _d_ended $_d_x
      echo "$\{_d_e##*/}" >&7
      _d_drained <&3
      _d_drained <&4
      set -- $_d_to1 $_d_to2
      _d_to1= _d_to2=
      [ "$_d_rounds" = . ] || { read -r _d_x _d_to1 </proc/self/fdinfo/8; read -r _d_x _d_to2 </proc/self/fdinfo/9; }
      echo "$_d_status$_d_nl$_d_log $1 $2 $_d_to1 $_d_to2" >"$_d_e.end" && [ -e "$_d_j/$_d_log.3" ] || _d_left=1
      # A child that still holds these pipes must not write into the next command's output.
      [ $((_d_left -= 1)) != 0 ] || _d_retire
      _d_send $1 $_d_to1 <&5
      [ "$_d_to2" = $2 ] || { _d_end stderr "$_d_text"; _d_send $2 $_d_to2 <&6; }
      _d_end "$_d_status" "$_d_text"
    }
    _d_piped() {
      _d_e=$_d_w.$((_d_reads += 1)) _d_script=$1
      _d_collectors
      _d_capture
    }
    # Arguments: entry, content, script. The claim comes before the second look at the epochs, and a successor records
    # its epoch before it lists the claims, so one of the two sees the other.
    _d_change() {
      _d_e=$_d_j/$1 _d_script=$3
      _d_collectors
      _d_x=
      set -C; { printf '%s\n%s.\n' "$_d_owner" "$2"; _d_x=$?; } >"$_d_e.claim"; set +C
      [ -n "$_d_x" ] || { [ -e "$_d_e.claim" ] || _d_quit gone; _d_end taken; return; }
      [ $_d_x = 0 ] || { rm -f "$_d_e.claim"; _d_quit gone; }
      _d_current || { rm -f "$_d_e.claim"; _d_quit fenced; }
      _d_capture
    }
  `,

  // Stopping each process first keeps it from starting others while the tree is walked.
  timeout: () => shell`
    _d_parents() {
      [ -e /proc/self/stat ] || { ps -A -o pid= -o ppid= | awk '{ print $1 ":" $2 }'; return; }
      cat /proc/[0-9]*/stat | LC_ALL=C sed -n 's/^\([0-9]*\) .*) . \([0-9]*\) .*/\1:\2/p'
    }
    _d_fell() {
      _d_tree=" $1 " _d_last=
      kill -STOP $1 || return
      until [ "$_d_tree" = "$_d_last" ]; do
        _d_last=$_d_tree
        for _d_x in $(_d_parents); do
          case $_d_tree in
            *" $\{_d_x%:*} "*) ;;
            *" $\{_d_x#*:} "*) kill -STOP $\{_d_x%:*}; _d_tree="$_d_tree$\{_d_x%:*} "
          esac
        done
      done
      kill -KILL $_d_tree
    }
    _d_arm() {
      _d_limit=$1
      true >"$_d_w.pid"
      (
        sleep $1 &
        trap 'kill $!; exit 0' TERM
        wait $! || exit 0
        trap '' TERM
        until read -r _d_p <"$_d_w.pid"; do [ -e "$_d_w.pid" -a $((_d_n += 1)) -le 5 ] || exit 0; sleep 1; done
        _d_fell $_d_p
        exit 99
      ) >/dev/null ${closeOwnFiles} &
      _d_timer=$!
    }
    _d_disarm() { _d_limit=; kill $_d_timer; wait $_d_timer; [ $? != 99 ] || _d_status=timeout; }
  `,

  recovery: () => shell`
    _d_claims() {
      for _d_e in "$_d_j/$1".*.claim; do
        [ ! -e "$_d_e" ] || { printf '\n%s ' "$\{_d_e##*/}"; sed 1d "$_d_e"; }
      done
      _d_end 'done 0'
    }
    _d_owned() {
      read -r _d_p _d_q <"$_d_e.claim" || { sleep 1; read -r _d_p _d_q <"$_d_e.claim"; } &&
        _d_process $_d_p && [ "$_d_born" = "$_d_q" ]
    }
    _d_part() {
      [ -n "$3" ] || { cat "$1"; return; }
      [ -r "$1" ] && { [ $2 = $3 ] || tail -c +$(($2 + 1)) "$1" | head -c $(($3 - $2)); }
    }
    _d_collect() {
      _d_e=$_d_j/$1
      until [ -s "$_d_e.end" -o ! -e "$_d_e.claim" ]; do _d_owned || break; sleep 0.1 || sleep 1; done
      [ -s "$_d_j/epochs" ] || _d_quit gone
      [ -e "$_d_e.claim" ] || { _d_end absent; return; }
      { read -r _d_status && read -r _d_l; } <"$_d_e.end" && set -- $_d_l &&
        _d_part "$_d_j/$1.out" $2 $4 && _d_end stderr && _d_part "$_d_j/$1.err" $3 $5 || _d_status=abandoned
      _d_end "$_d_status"
    }
  `,
};

export type Library = keyof typeof libraries;
