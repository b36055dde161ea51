# A journal is worth nothing after a reboot, so it lies in memory where it can: no task backs that up or clears it out.

# Arguments: place, kilobytes that it must have free, name, epoch.
_d_settle() {
  # Unless it is root, logind empties /dev/shm of an account's files when its last session ends.
  [ "$1" != /dev/shm -o -O /etc/passwd ] || for _d_x in /run/user/*; do [ ! -O "$_d_x" ] || return; done
  _d_room "$1" && [ $_d_free -ge $2 ] || return
  case $1 in /*) _d_j=$1/$3;; *) _d_j=$PWD/$1/$3; esac
  mkdir -m 700 "$_d_j" "$_d_j/tmp" && echo $4 >"$_d_j/epochs" || { rm -rf "$_d_j"; false; }
}
# Removes journals and scratch folders that are older than the 7 days that a run may last. Release 0.1.0 used /var/lib.
_d_sweep() {
  for _d_x in "${_d_j%/*}" /run /dev/shm /tmp /var/tmp /var/lib "$HOME"; do
    for _d_e in "$_d_x"/.drover-????????????????; do
      [ "$_d_e" = "$_d_j" -o ! -O "$_d_e" -o -L "$_d_e" ] || set -- "$@" "$_d_e"
    done
  done
  [ $# = 0 ] || find "$@" -prune -mtime +7 -exec rm -rf {} + >/dev/null
}
# Arguments: name, epoch, the user's choice of folder, whether to create that.
_d_place() {
  # shellcheck disable=SC2088 # It looks for a tilde that nobody has expanded.
  case $3 in '~' | '~/'*) set -- "$1" $2 "$HOME${3#?}" $4; esac
  [ -z "$3" -o -z "$4" -o -d "$3" ] || mkdir -p "$3"
  _d_e=$3
  while [ ! -e "$_d_e" -a "$_d_e" != "${_d_e%/*}" ]; do _d_e=${_d_e%/*}; done
  ! _d_settle "$_d_e" 64 $1 $2 || return 0
  for _d_n in 262144 16384 64; do
    for _d_e in /run /dev/shm /tmp "$HOME" /var/tmp; do ! _d_settle "$_d_e" $_d_n $1 $2 || return 0; done
  done
  false
}
_d_open() {
  _d_place "$@" || { _d_end homeless; return; }
  _d_sweep
  _d_begin
  _d_end 'done 0' "$_d_boot$_d_nl$_d_j"
}
