# Tasks whose results are compared with Ansible's. fields.ts explains `thrice` and `differs`.
- shell: |
    mkdir -p /srv/t/tree/sub/deep /srv/t/parts /srv/t/out /srv/t/zipped /srv/t/closed; cd /srv/t
    printf 'one\ntwo\n' >plain; : >empty; printf 'a\377b\nc\n' >binary; printf 'a\r\nb' >dos; printf 'a\nb' >open
    echo s >setuid; chmod 4755 setuid; echo s >setgid; chmod 2750 setgid; mkdir sticky; chmod 1777 sticky
    echo n >none; chmod 0 none; echo o >orphan; chown 4321:4321 orphan; mkfifo fifo; chmod 700 closed; echo s >closed/in
    ln -s plain link; ln -s nowhere dangling; ln -s circle circle; ln -s tree tree-link; echo h >hard; ln hard hard2
    echo a >tree/a.log; echo bb >tree/sub/b.log; echo c >tree/.hidden; echo 1 >parts/1; printf 2 >parts/2
    printf 'top=1\n[s]\na = 1\n' >conf.ini; printf '[s]\na = 1\n[t]\nb = 2\n' >heads.ini
    echo old >replaced; chown 1:1 replaced; chmod 640 replaced; mkdir links; ln -s ../setgid links/l
    touch -d @1500000000 tree/a.log tree/sub/b.log tree/.hidden tree/sub/deep tree/sub tree
    tar -czf tree.tgz tree; python3 -m zipfile -c tree.zip tree
- { stat: { path: /srv/t/plain } }
- { stat: { path: /srv/t/setuid } }
- { stat: { path: /srv/t/setgid, checksum_algorithm: sha256 } }
- { stat: { path: /srv/t/sticky/ } }
- { stat: { path: /srv/t/none }, become: false }
- { stat: { path: /srv/t/closed/in }, become: false }
- { stat: { path: /srv/t/orphan, get_mime: false, get_attributes: false } }
- { stat: { path: /srv/t/fifo } }
- { stat: { path: /dev/null } }
- { stat: { path: /srv/t/link } }
- { stat: { path: /srv/t/link, follow: true } }
- { stat: { path: /srv/t/dangling } }
- { stat: { path: /srv/t/dangling, follow: true } }
- { stat: { path: /srv/t/circle } }
- { stat: { path: /srv/t/circle, follow: true } }
- { stat: { path: /srv/t/plain/below } }
- { stat: { path: /srv/t//tree/../hard, get_selinux_context: true } }
- { stat: { path: "" } }
- { find: { paths: /srv/t, patterns: "set*,orphan,none", get_checksum: true } }
- { find: { paths: /srv/t, patterns: "sticky,link,fifo", file_type: any, get_checksum: true } }
- { find: { paths: /srv/t, mode: "4755" } }
- { find: { paths: /srv/t/tree/, recurse: true, hidden: true, age: 1d, size: 3 } }
- { find: { paths: /srv/t/tree-link, recurse: true, depth: 1, file_type: directory } }
- { find: { paths: [/srv/t/missing, /srv/t/plain] } }
- { find: { paths: /srv/t/closed }, become: false }
- { find: { paths: /srv/t, patterns: plain, contains: "^tw" } }
- { find: { paths: /srv/t, patterns: binary, contains: c } }
- { find: { paths: /srv/t, age: soon } }
- { shell: "cd /srv/t; { echo first; seq 9000; cat binary; } >late" }
- { find: { paths: /srv/t, patterns: late, contains: first } }
- { find: { paths: /srv/t, patterns: late, contains: first, read_whole_file: true } }
- { find: { paths: [/srv/t/tree/sub, /srv/t/parts], patterns: "b.log,1", limit: 1 } }
- { find: { paths: /srv/t/tree, excludes: ".*log", use_regex: true, file_type: any } }
- { shell: "mkdir -m 711 /srv/t/blind" }
- { find: { paths: /srv/t/blind }, become: false }
- { slurp: { src: /srv/t/binary } }
- { slurp: { src: /srv/t/missing } }
- { slurp: { src: /srv/t/tree } }
- { file: { path: /srv/t/a/b, state: directory, mode: "2775", owner: ops }, thrice: true }
- { file: { path: /srv/t/a/c/, state: directory }, diff: true, thrice: true }
- { file: { path: /srv/t/a, recurse: true, group: ops, mode: g+w }, diff: true, thrice: true }
- { file: { path: /srv/t/setuid, owner: ops }, diff: true, thrice: true }
- { file: { path: /srv/t/setuid, mode: u+s }, diff: true, thrice: true }
- { file: { path: /srv/t/plain, owner: nobody-here }, thrice: true, differs: [warnings] }
- { file: { path: /srv/t/plain, group: nobody-here }, check_mode: true, differs: [warnings] }
- { file: { path: /srv/t/plain, mode: bad } }
- {
    file: { path: /srv/t/plain, mode: "0600" },
    become: false,
    differs: [msg, path, uid, gid, owner, group, mode, state, size],
  }
- { file: { path: /srv/t/empty, modification_time: "200102030405.06", access_time: "196902030405.06" }, thrice: true }
- { shell: 'stat -c "%X %Y" /srv/t/empty' }
- { file: { path: /srv/t/fifo, mode: 644 } }
- { file: { path: /srv/t/orphan, owner: "4322", mode: "01644" }, diff: true }
- {
    file: { path: /srv/t/dangling, state: touch, follow: false },
    check_mode: true,
    differs: [path, dest, failed, msg, changed],
  }
- { file: { path: /srv/t/tree-link, state: directory } }
- { file: { path: /srv/t/closed/in, state: absent }, become: false }
- { file: { path: /srv/t/missing } }
- { file: { path: /srv/t/hard } }
- { file: { path: /srv/t/link } }
- { file: { path: /srv/t/tree, state: file } }
- { file: { path: /srv/t/plain, state: directory } }
- { file: { path: /srv/t/plain/below, state: directory } }
- {
    file: { path: /srv/t/new, state: touch, mode: "0600", modification_time: preserve, access_time: preserve },
    thrice: true,
  }
- { file: { path: /srv/t/l2, src: plain, state: link }, diff: true, thrice: true }
- { file: { path: /srv/t/l2, src: nowhere, state: link, force: true }, thrice: true, differs: [warnings] }
- { file: { path: /srv/t/l3, src: nowhere, state: link } }
- { file: { path: /srv/t/h3, src: /srv/t/hard, state: hard }, thrice: true }
- { file: { path: /srv/t/l2, state: absent }, diff: true, thrice: true }
- { file: { path: /srv/t/a/c, state: absent }, thrice: true }
- { copy: { content: "x\n", dest: /srv/t/c1, mode: "4750" }, thrice: true, differs: [src] }
- { copy: { content: "x\n", dest: /srv/t/c1, mode: "0644" }, thrice: true, differs: [src] }
- { copy: { content: "y\n", dest: /srv/t/c1, backup: true }, differs: [src] }
- { copy: { content: "z\n", dest: /srv/t/c1, force: false }, differs: [src] }
- { copy: { content: "z\n", dest: /srv/t/c1, validate: "grep -q y %s" }, differs: [src] }
- { copy: { content: z, dest: /srv/t/missing/c }, thrice: true, differs: [src] }
- {
    copy: { content: z, dest: /srv/t/c2, owner: nobody-here },
    differs: [src, uid, gid, owner, group, mode, state, size],
  }
- { copy: { src: source.txt, dest: /srv/t/made/ }, thrice: true, differs: [src] }
- { copy: { src: folder, dest: /srv/t/copied }, thrice: true }
- { copy: { content: { a: [1, true] }, dest: /srv/t/json }, differs: [src] }
- { copy: { content: "", dest: /srv/t/dangling, follow: true }, differs: [src] }
- { copy: { src: source.txt, dest: /srv/t/tree-link, mode: preserve }, check_mode: true, differs: [src] }
- { copy: { src: folder/, dest: /srv/t/copied2/, directory_mode: "2750", mode: "0600" } }
- { shell: 'cd /srv/t; stat -c "%n %a %F" json dangling copied2 copied2/*' }
- { copy: { src: missing.txt, dest: /srv/t/c3 }, differs: [msg] }
- { copy: { src: /srv/t/plain, dest: /srv/t/c4, remote_src: true }, thrice: true }
- { copy: { src: /srv/t/plain, dest: /srv/t/replaced, remote_src: true } }
- { copy: { src: /srv/t/tree, dest: /srv/t/c5, remote_src: true }, thrice: true }
- { copy: { src: /srv/t/links/, dest: /srv/t/c6, remote_src: true, local_follow: true } }
- { stat: { path: /srv/t/c6/l } }
- { copy: { src: /srv/t/missing, dest: /srv/t/c7, remote_src: true } }
- { template: { src: source.txt, dest: /srv/t/t1, group: ops }, thrice: true, differs: [src] }
- { assemble: { src: /srv/t/parts, dest: /srv/t/whole, delimiter: "#" }, thrice: true }
- { assemble: { src: folder, dest: /srv/t/whole2, remote_src: false }, thrice: true, differs: [src] }
- { fetch: { src: /srv/t/setgid, dest: fetched }, thrice: true, differs: [failed] }
- { fetch: { src: /srv/t/missing, dest: fetched, fail_on_missing: false } }
- { fetch: { src: /srv/t/missing, dest: fetched } }
- { fetch: { src: /srv/t/tree, dest: fetched } }
- { lineinfile: { path: /srv/t/plain, line: three, mode: "0640" }, thrice: true }
- { lineinfile: { path: /srv/t/plain, regexp: ^t, state: absent }, diff: true, thrice: true }
- {
    lineinfile: { path: /srv/t/e/new, line: a, create: true, owner: ops, group: root, mode: "0644" },
    diff: true,
    thrice: true,
  }
- { lineinfile: { path: /srv/t/e/new2, line: a, create: true, owner: root } }
- { lineinfile: { path: /srv/t/link, line: linked, owner: ops } }
- { lineinfile: { path: /srv/t/missing, line: a } }
- { lineinfile: { path: /srv/t/missing, line: a, state: absent } }
- { lineinfile: { path: /srv/t/dos, line: c } }
- { lineinfile: { path: /srv/t/binary, line: d }, differs: [failed, changed, msg, diff] }
- { lineinfile: { path: /srv/t/open, line: c, insertafter: ^b } }
- { shell: "cd /srv/t; od -c dos" }
- { lineinfile: { path: /srv/t/plain, line: v, validate: "false %s" } }
- { blockinfile: { path: /srv/t/plain, block: b }, diff: true, thrice: true }
- { blockinfile: { path: /srv/t/e/block, block: b, create: true, group: root }, thrice: true }
- { blockinfile: { path: /srv/t/plain, state: absent, backup: true } }
- { replace: { path: /srv/t/plain, regexp: one, replace: "1", mode: "0644" }, thrice: true }
- { replace: { path: /srv/t/plain, regexp: x, after: absent } }
- { replace: { path: /srv/t/tree, regexp: x } }
- { ini_file: { path: /srv/t/conf.ini, section: s, option: a, value: "2", mode: "0600" }, thrice: true }
- { ini_file: { path: /srv/t/e/new.ini, section: s, option: a, values: ["1", "2"] }, diff: true, thrice: true }
- { ini_file: { path: /srv/t/conf.ini, section: s, state: absent }, diff: true }
- { ini_file: { path: /srv/t/heads.ini, state: absent }, diff: true, differs: [changed, diff.after, msg, size] }
- { tempfile: { path: /srv/t/missing }, differs: [msg] }
- { tempfile: { state: directory }, check_mode: true }
- { unarchive: { src: /srv/t/tree.tgz, dest: /srv/t/out, remote_src: true, mode: "0750" }, thrice: true }
- {
    unarchive: { src: /srv/t/tree.zip, dest: /srv/t/zipped, remote_src: true, list_files: true, include: [tree/a.log] },
    thrice: true,
    differs: [diff.prepared],
  }
- { shell: touch -d @1400000000 /srv/t/zipped/tree/a.log }
- {
    unarchive: { src: /srv/t/tree.zip, dest: /srv/t/zipped, remote_src: true, include: [tree/a.log] },
    differs: [diff.prepared],
  }
- {
    unarchive: { src: /srv/t/tree.zip, dest: /srv/t/zipped, remote_src: true, creates: /srv/t/plain },
    differs: [failed],
  }
- { unarchive: { src: /srv/t/plain, dest: /srv/t/out, remote_src: true }, differs: [msg] }
- { get_url: { url: "file:///srv/t/hard", dest: /srv/t/got, mode: "0600" }, thrice: true, differs: [src, checksum_src] }
- shell: |
    mkdir -p /srv/u/parts /srv/u/one /srv/u/two /srv/u/three; cd /srv/u
    for name in a b c; do echo $name >parts/$name; done
    touch one/a.txt two/b.txt three/c.log real plain; ln -s real soft
- { assemble: { src: /srv/u/parts, dest: /srv/u/whole, delimiter: '\101\351é\u0041\\t\x41' } }
- { find: { paths: [/srv/u/one, /srv/u/two], limit: 1 } }
- { find: { paths: [/srv/u/one, /srv/u/three], patterns: "*.txt", limit: 1 } }
- { file: { src: /srv/u/soft, path: /srv/u/new, state: hard } }
- { file: { src: /srv/u/soft, path: /srv/u/new, state: hard, follow: false } }
- { file: { src: /srv/u/soft, path: /srv/u/plain, state: hard, force: true } }
- { file: { src: /srv/u/real, path: /srv/u/real, state: hard } }
- { copy: { content: a, dest: /srv/u/copied, owner: ops, group: absent } }
- { file: { path: /srv/u/made/deeper, state: directory, owner: absent, mode: "0700" } }
- { shell: "cd /srv/u; od -c whole; stat -c '%N %a %U %h' real new plain copied made; ls made" }
