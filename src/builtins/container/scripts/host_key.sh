sshd=$(command -v sshd || echo /usr/sbin/sshd)
[ -x "$sshd" ] || { echo "this image has no OpenSSH server" >&2; exit 1; }
if [ -f /etc/beget-host-key/key ]; then
  (umask 077; cat /etc/beget-host-key/key >"$state/host_key")
fi
[ -f "$state/host_key" ] || ssh-keygen -q -t ed25519 -N '' -f "$state/host_key"
