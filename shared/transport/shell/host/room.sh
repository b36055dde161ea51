# Sets _d_free to the kilobytes that a folder can take. Where df cannot tell, there is taken to be room.
_d_room() {
  [ -d "$1" -a -w "$1" ] || return
  _d_free=$(LC_ALL=C df -Pk "$1" 2>/dev/null)
  case $_d_free in *%*) set -- ${_d_free%%\%*}; shift $(($# - 2)); _d_free=$1;; *) _d_free=262144; esac
}
# Prints a new private folder for large files, which the caller removes. A later place must be clearly roomier to win.
_d_scratch() {
  _d_best=-1 _d_place=$1
  for _d_x in "$1" /tmp "$drover_login_home" /var/tmp; do
    ! _d_room "$_d_x" || [ $((_d_free - _d_free / 8)) -le $_d_best ] || _d_best=$_d_free _d_place=$_d_x
  done
  mktemp -d "$_d_place/.drover-XXXXXXXXXXXXXXXX" 2>/dev/null || mktemp -d "$1/scratch-XXXXXX"
}
