# For a host's root shell: it then holds no key of ours, and takes those that were pushed in the last minute.
rm -f ~ops/.ssh/authorized_keys
true >/etc/pushed-keys
cat >/usr/sbin/pushed-keys <<'END'
#!/bin/sh
while read -r until user key; do [ "$user" != "$1" -o "$until" -lt "$(date +%s)" ] || echo "$key"; done </etc/pushed-keys
END
chmod 755 /usr/sbin/pushed-keys
sed -i '1i AuthorizedKeysCommand /usr/sbin/pushed-keys %u\nAuthorizedKeysCommandUser nobody' /etc/ssh/sshd_config
