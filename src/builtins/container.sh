set -eu
state=/run/beget
mkdir -p "$state" /run/sshd /var/empty
sshd=$(command -v sshd || echo /usr/sbin/sshd)
[ -x "$sshd" ] || { echo "this image has no OpenSSH server" >&2; exit 1; }
if [ -f /etc/beget-host-key/key ]; then
  (umask 077; cat /etc/beget-host-key/key >"$state/host_key")
fi
[ -f "$state/host_key" ] || ssh-keygen -q -t ed25519 -N '' -f "$state/host_key"
# sshd refuses a key too if the account's password is locked.
user=$(sed -n 's/^AllowUsers //p' /etc/beget/sshd_config)
if grep -qs "^$user:!" /etc/shadow; then sed -i "s/^$user:!/$user:*/" /etc/shadow; fi
# sshd starts a session with an empty environment, so pass the container's on.
(
  umask 077
  exec >"$state/sshd_config"
  cat /etc/beget/sshd_config
  printf SetEnv
  for beget_name in $(env | sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'); do
    case $beget_name in HOME | USER | LOGNAME | SHELL | TERM | PWD | OLDPWD | SHLVL | _) continue ;; esac
    [ "$(printenv "$beget_name" | wc -l)" -eq 1 ] || continue
    printf ' "%s=%s"' "$beget_name" "$(printenv "$beget_name" | sed 's/["\\]/\\&/g')"
  done
  echo
)
"$sshd" -t -f "$state/sshd_config" 2>/dev/null || cat /etc/beget/sshd_config >"$state/sshd_config"
exec "$sshd" -D -e -f "$state/sshd_config"
