# The host's lock. A run holds it while it has a mark that has not expired, and no other run has one.
#
# A mark is an empty file, drover-lock,BOOT,RUN,HOLDER,NONCE,KIND,EXPIRY, in a folder that every account may write to
# and that is in memory where the system has one. KIND is "hold" or "wait". Marks are only ever listed, removed, and
# made anew under a name that nobody can foresee, so a link that another account plants there leads nowhere.

# Counts seconds since the boot where it can, as a task may set the clock.
_d_marks() {
  # shellcheck disable=SC3065 # dash, BusyBox and bash all know -k.
  for _d_k in /run/lock /dev/shm /tmp; do [ -k $_d_k -a -w $_d_k ] && break; done
  read -r _d_now _d_x </proc/uptime && _d_era=${_d_boot%%-*} || _d_era= _d_now=$(date +%s)
  _d_now=${_d_now%.*} _d_k=$_d_k/drover-lock
}
# Arguments: run, holder. Fails if another run holds the lock.
_d_survey() {
  _d_rivals= _d_mine= _d_old=
  for _d_x in "$_d_k",*; do
    case $_d_x in *[!A-Za-z0-9/,.@+_-]*) continue;; *,$1,$2,*,hold,*) _d_mine=1; esac
    case $_d_x in $_d_k,$_d_era,*) [ ${_d_x##*,} -ge $_d_now ];; *) false; esac || { _d_old="$_d_old $_d_x"; continue; }
    case $_d_x in *,$1,*) ;; *) _d_rivals="$_d_rivals $_d_x"; esac
  done
  case $_d_rivals in *,hold,*) false; esac
}
# Arguments: run, holder, nonce, kind, seconds.
_d_mark() { _d_made=$_d_k,$_d_era,$1,$2,$3,$4,$((_d_now + $5)); set -C; true >$_d_made; _d_x=$?; set +C; return $_d_x; }
# Arguments: run, holder, nonce, seconds and, to renew, the boot in which it was taken: a lock that was removed in that
# boot stays so. Of two runs that make a mark at once, at least one sees the other's and steps back.
# Gives 1 if it is not held, and 2 if no mark can be made.
_d_lock() {
  _d_marks
  _d_survey $1 $2 && [ -n "$_d_mine" -o "$5" != "$_d_boot" ] || return 1
  _d_mark $1 $2 $3 hold $4 || return 2
  _d_survey $1 $2 || { rm -f $_d_made; return 1; }
  [ -z "$_d_old" ] || rm -f $_d_old || true
}
