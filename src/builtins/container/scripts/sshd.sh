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
