# Gives a script anonymous pipes for all three streams. Under SELinux a confined program may use those, but no file or
# FIFO of the journal. Large input comes this way too. It is part of the program in serve.sh.
_d_relays() {
  [ -z "$_d_held" ] || return 0
  [ -r /sys/fs/selinux/enforce ] && { read -r _d_x </sys/fs/selinux/enforce; [ "$_d_x" = 1 ]; }
}
_d_feed() {
  exec 2>/dev/null
  if [ -n "$_d_held" ]; then _d_unhoard; elif [ "$_d_in" != /dev/null ]; then cat "$_d_in"; fi
}
# With an argument nobody waits for it: a background child of the script may keep it busy, and the collectors see to that.
_d_pass() {
  exec 3<&0 4>&- 5>&- 6>&- 2>/dev/null
  [ -n "$1" ] || exec cat
  cat <&3 3<&- &
}
# For a subshell. Sends the script's output and errors to descriptors 3 and 4, and prints its status.
_d_relay() {
  exec 6>&1 >/dev/null 7>&- 8>&- 9>&-
  { { _d_feed | _d_inner; echo $? >&6; } | _d_pass $1 >&3; } 5>&1 | _d_pass $1 >&4
}
_d_inner() { exec 2>&5 3>&- 4>&- 5>&- 6>&-; _d_body; }
