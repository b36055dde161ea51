# What a successor asks about the changes of an earlier executor.
_d_claims() {
  for _d_e in "$_d_j/$1".*.claim; do
    [ ! -e "$_d_e" ] || { printf '\n%s ' "${_d_e##*/}"; sed 1d "$_d_e"; }
  done
  _d_end 'done 0'
}
_d_owned() {
  read -r _d_p _d_q <"$_d_e.claim" || { sleep 1; read -r _d_p _d_q <"$_d_e.claim"; } &&
    _d_process $_d_p && [ "$_d_born" = "$_d_q" ]
}
# Fails for output that has been dropped. A journal of release 0.1.0 drops none, and has no file "task".
_d_part() {
  [ "$2" = "$3" -o ! -e "$_d_j/task" ] || { read -r _d_x <"$_d_j/task" && [ "$_d_x" = "$_d_task" ]; } || return
  [ -n "$3" ] || { cat "$1"; return; }
  [ -r "$1" ] && { [ $2 = $3 ] || tail -c +$(($2 + 1)) "$1" | head -c $(($3 - $2)); }
}
_d_collect() {
  _d_e=$_d_j/$1 _d_task=${1%.*}
  until [ -s "$_d_e.end" -o ! -e "$_d_e.claim" ]; do _d_owned || break; sleep 0.1 || sleep 1; done
  [ -s "$_d_j/epochs" ] || _d_quit gone
  [ -e "$_d_e.claim" ] || { _d_end absent; return; }
  _d_begin
  { read -r _d_status && read -r _d_l; } <"$_d_e.end" && set -- $_d_l &&
    _d_part "$_d_j/$1.out" $2 $4 && _d_end stderr && _d_part "$_d_j/$1.err" $3 $5 || _d_status=abandoned
  _d_end "$_d_status"
}
