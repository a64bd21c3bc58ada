set -eu
user=$1 uid=$(id -u) gid=$(id -g) state=/run/beget
# sshd can log in only an account with its own UID, which the image may lack.
named=$(grep -s "^$user:" /etc/passwd | sed 1q)
numbered=$(grep -s "^[^:]*:[^:]*:$uid:" /etc/passwd | sed 1q)
field() { echo "$1" | cut -d: -f"$2"; }
for home in "$(field "$named" 6)" "/home/$user" "$(field "$numbered" 6)" "$state/home"; do
  if [ -d "$home" ] && [ -w "$home" ]; then break; fi
done
mkdir -p "$home"
for shell in "$(field "$named" 7)" "$(field "$numbered" 7)" /bin/bash /bin/sh; do
  case $shell in */nologin | */false) continue ;; esac
  if [ -x "$shell" ]; then break; fi
done
{
  echo "$user:*:$uid:$gid::$home:$shell"
  grep -sv "^$user:" /etc/passwd || true
} >"$state/passwd"
# sshd gives each terminal to the group tty if there is one, and only root may do that.
{
  grep -sv '^tty:' /etc/group || true
  grep -qs "^[^:]*:[^:]*:$gid:" /etc/group || echo "$user:x:$gid:"
} >"$state/group"
