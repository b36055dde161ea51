# Stopping each process first keeps it from starting others while the tree is walked.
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
        *" ${_d_x%:*} "*) ;;
        *" ${_d_x#*:} "*) kill -STOP ${_d_x%:*}; _d_tree="$_d_tree${_d_x%:*} "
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
  ) >/dev/null 3<&- 4<&- 5<&- 6<&- 7>&- 8>&- 9>&- &
  _d_timer=$!
}
_d_disarm() { _d_limit=; kill $_d_timer; wait $_d_timer; [ $? != 99 ] || _d_status=timeout; }
