# sshd refuses a key too if the account's password is locked.
user=$(sed -n 's/^AllowUsers //p' /etc/beget/sshd_config)
if grep -qs "^$user:!" /etc/shadow; then sed -i "s/^$user:!/$user:*/" /etc/shadow; fi
