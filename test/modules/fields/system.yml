# Tasks whose results are compared with Ansible's. fields.ts explains `thrice` and `differs`.
- shell: |
    mkdir -p /srv/s/www; cd /srv/s; echo '{"a": 1}' >www/a.json; echo text >www/t.txt; touch -d @1500000000 www/*
    systemd-run --quiet python3 -m http.server -d /srv/s/www -b 127.0.0.1 8099
    echo 'bare:x:3100:100::/srv/s:/bin/sh' >>/etc/passwd; echo 'inline:$1$s$h:3101:100::/srv/s:/bin/sh' >>/etc/passwd
    export GIT_AUTHOR_DATE='1500000000 +0000' GIT_COMMITTER_DATE='1500000000 +0000'
    git init -qb main repo; echo a >repo/a; git -C repo add a; git -C repo -c user.name=a -c user.email=a@example.com commit -qm a
    printf '[Service]\nExecStart=/bin/sleep 999\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/nap.service
- { ping: { data: 5 } }
- { command: "echo a", thrice: true }
- { command: { cmd: "echo a", creates: /srv/s }, thrice: true }
- { command: { cmd: "echo a", removes: /srv/none, chdir: /srv } }
- { command: no-such-program }
- { command: { cmd: pwd, chdir: /srv/none } }
- { shell: "echo a; echo b >&2; exit 3" }
- { group: { name: team, gid: 3000 }, thrice: true }
- { group: { name: team, gid: 3001, system: true }, thrice: true }
- { group: { name: other, gid: 3001 } }
- { user: { name: ann, uid: 3000, groups: [team, users], comment: Ann, password: $1$s$h }, thrice: true }
- { user: { name: ann, shell: /bin/bash, groups: "", expires: 2000000000 }, thrice: true }
- { user: { name: ann, password_lock: true, password_expire_max: 9 }, thrice: true }
- { user: { name: ann, password_expire_account_disable: 5 }, thrice: true }
- { user: { name: ann, groups: [users, team], append: true } }
- { user: { name: ann, group: none-here } }
- { user: { name: bob, uid: 3000 } }
- { user: { name: bare, password_expire_max: 5 } }
- { user: { name: bare, password_lock: false } }
- { user: { name: bare, expires: -1 }, thrice: true }
- { user: { name: bare, expires: 2000000000 }, thrice: true }
- { user: { name: inline, password: $1$s$h } }
- { user: { name: inline, password_lock: false } }
- { user: { name: inline, password_expire_account_disable: 5 } }
- { user: { name: inline, password_expire_min: 1 } }
- { user: { name: cy, uid: 3002, home: /srv/s/deep/cy, umask: "027", group: users }, differs: [stderr] }
- {
    shell: 'stat -c "%n %a %U" /srv/s/deep; stat -c %U /srv/s/deep/cy; ls -A /srv/s/deep/cy; grep "^bare\|^inline" /etc/passwd',
  }
- { user: { name: cy, state: absent, remove: true }, thrice: true }
- {
    user: { name: di, system: true, uid: 900, group: users, create_home: false, password: "!", password_lock: true },
    thrice: true,
  }
- { user: { name: di, home: /srv/s/di, move_home: true } }
- { group: { name: ann, state: absent } }
- { group: { name: team, state: absent }, thrice: true }
- { getent: { database: passwd, key: ann } }
- { getent: { database: group, key: none-here } }
- { getent: { database: group, key: none-here, fail_key: false } }
- { getent: { database: nonsense } }
- { getent: { database: services, key: ssh } }
- { getent: { database: hosts, key: localhost } }
- {
    authorized_key:
      { user: ann, key: &key ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAID+0FuUwKWm17icKrvv4pu3JVH5RxtFdhY7WLjxrLUWe },
    thrice: true,
  }
- { shell: "setfacl -m u:ops:rw ~ann/.ssh/authorized_keys" }
- { authorized_key: { user: ann, key: *key, comment: c, key_options: no-pty }, diff: true }
- { shell: "getfacl -cp ~ann/.ssh/authorized_keys" }
- { authorized_key: { user: ann, key: nonsense } }
- {
    known_hosts:
      {
        name: a,
        key: a ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAID+0FuUwKWm17icKrvv4pu3JVH5RxtFdhY7WLjxrLUWe,
        path: /srv/s/hosts,
      },
    thrice: true,
  }
- { known_hosts: { name: a, state: absent, path: /srv/s/hosts }, thrice: true, differs: [diff.after] }
- { cron: { name: a, job: "true", minute: 5 }, thrice: true }
- { cron: { name: A, job: b, env: true }, diff: true }
- { cron: { name: a, job: "true", cron_file: mine, user: root }, diff: true, thrice: true }
- { cron: { name: a, cron_file: mine, user: root, state: absent }, thrice: true, differs: [diff] }
- { sysctl: { name: net.ipv4.ip_default_ttl, value: 77, sysctl_file: /srv/s/sysctl.conf }, thrice: true }
- { mount: { path: /mnt/a, src: tmpfs, fstype: tmpfs, state: mounted, opts: size=1m }, thrice: true }
- { mount: { path: /mnt/a, state: unmounted }, thrice: true }
- { mount: { path: /mnt/a, state: absent }, thrice: true }
- { systemd: { name: nap, state: started, enabled: true, daemon_reload: true }, thrice: true }
- { service: { name: nap, state: restarted } }
- { service: { name: nap, state: stopped, enabled: false }, thrice: true }
- { systemd: { name: none-here, state: started } }
- { systemd: { name: none-here, masked: true }, thrice: true }
- { systemd: { daemon_reload: true } }
- { hostname: { name: named }, thrice: true }
- { debconf: { name: own, question: own/many, vtype: multiselect, value: [b, a] }, thrice: true }
- { debconf: { name: own, question: own/many, vtype: multiselect, value: "b, a" }, thrice: true }
- { debconf: { name: own, question: own/many, vtype: multiselect, value: "a, b" }, diff: true, thrice: true }
- { debconf: { name: own, question: own/many, vtype: multiselect, value: [c, 1] }, differs: [msg] }
- { debconf: { name: own, question: own/flag, vtype: boolean, value: true }, diff: true, thrice: true }
- { debconf: { name: own, question: own/text, vtype: string, value: " a: b" }, thrice: true }
- { debconf: { name: own, question: own/text, vtype: seen, value: "true" } }
- { debconf: { name: own } }
- { apt: { name: hello, update_cache: true }, thrice: true, differs: [stdout, stderr, diff] }
- { apt: { name: none-here }, differs: [stdout, stderr, diff] }
- { package: { name: hello, state: latest }, differs: [stdout, stderr, diff] }
- { dpkg_selections: { name: hello, selection: hold }, thrice: true }
- { dpkg_selections: { name: none-here, selection: hold } }
- {
    apt: { name: hello, state: absent, allow_change_held_packages: true },
    thrice: true,
    differs: [stdout, stderr, diff],
  }
- { apt: { update_cache: true, cache_valid_time: 3600 }, differs: [stdout, stderr, diff] }
- { apt: { autoremove: true }, differs: [stdout, stderr, diff] }
- { apt_repository: { repo: "deb [trusted=yes] file:/srv/none ./", filename: own, update_cache: false }, thrice: true }
- { locale_gen: { name: xx_XX.UTF-8 }, differs: [output, vars, name, ubuntu_mode, mechanism] }
- { locale_gen: { name: de_DE.UTF-8 }, check_mode: true }
- { uri: { url: "http://127.0.0.1:8099/a.json" } }
- { uri: { url: "http://127.0.0.1:8099/t.txt", return_content: true, dest: /srv/s/t } }
- { uri: { url: "http://127.0.0.1:8099/none" } }
- { uri: { url: "http://127.0.0.1:8098/" } }
- { get_url: { url: "http://127.0.0.1:8099/t.txt", dest: /srv/s/got, mode: "0600" }, thrice: true, differs: [src] }
- {
    get_url: { url: "http://127.0.0.1:8099/t.txt", dest: /srv/s/bad, checksum: "md5:00000000000000000000000000000000" },
    differs: [msg, src],
  }
- { get_url: { url: "http://127.0.0.1:8099/none", dest: /srv/s/none } }
- { git: { repo: /srv/s/repo, dest: /srv/s/clone }, thrice: true }
- { git: { repo: /srv/s/repo, dest: /srv/s/clone, version: none-here }, differs: [cmd] }
- { git: { repo: /srv/s/repo, dest: /srv/s/none, clone: false, update: false } }
- { raw: "echo a; exit 2", differs: [stdout, stderr] }
- { wait_for: { port: 8099 } }
- { wait_for: { path: /srv/s/www/t.txt, search_regex: "(?P<first>t)(e)" } }
- { wait_for: { path: /srv/none, timeout: 1 } }
- shell: |
    cd /usr/local/bin; echo 'echo é' | tee bare id /usr/bin/bare2; chmod +x bare id /usr/bin/bare2
- { command: bare }
- { command: /usr/bin/bare2 }
- { command: id -un }
- shell: |
    rm /usr/local/bin/id; cd /srv/s
    git config --global protocol.file.allow always; git config --global user.name a; git config --global user.email a@b
    export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
    { git init -b master inner; git -C inner commit --allow-empty -m 1; git -C inner branch own
      git init -b master outer; git -C outer submodule add -b own /srv/s/inner; git -C outer commit -m 1; } >/dev/null 2>&1
    cat >grow <<'END'
    export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
    git -C /srv/s/inner checkout -q $1; git -C /srv/s/inner commit -q --allow-empty -m $1
    END
- { git: { repo: /srv/s/outer, dest: /srv/s/tracked, track_submodules: true } }
- { shell: sh /srv/s/grow own }
- { git: { repo: /srv/s/outer, dest: /srv/s/tracked, track_submodules: true } }
- { shell: git -C /srv/s/tracked/inner log --format=%s; sh /srv/s/grow master }
- { git: { repo: /srv/s/outer, dest: /srv/s/tracked, track_submodules: true } }
- { shell: git -C /srv/s/tracked/inner log --format=%s }
- { shell: "cd /srv/s; mkdir opened; tar -C www -cf www/t.tar t.txt; rm -f /usr/bin/curl /usr/bin/wget" }
- {
    unarchive: { src: "http://127.0.0.1:8099/t.tar", dest: /srv/s/opened, copy: false },
    differs: [src, extract_results.cmd],
  }
- { command: cat /srv/s/opened/t.txt }
