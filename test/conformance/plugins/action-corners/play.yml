- name: Variables
  hosts: h1
  gather_facts: false
  vars:
    port: 80
    url: "http://web:{{ port }}"
    broken: "{{ nope }}"
    literal: !unsafe "{{ port }}"
    sealed: !vault |
              $ANSIBLE_VAULT;1.1;AES256
              36393933323362306530353936646461393563643133353235653137636330646666616232363938
              3733623934393532643065353464653037633263386661620a643963376364653231383264326537
              35623437383163643066613662343762636431353432393735313838663533343866636662653431
              6231643964343835380a383161353033396234313132376538613031643338346534326263373838
              6432

  tasks:
    - name: The host says something like a template
      command: printf '\173\173 6 * 7 \175\175'
      register: said
    - name: Probe
      probe: "{{ item }}"
      loop:
        - { do: render, parts: [url], port: 443 }
        - { do: render, parts: [said.stdout] }
        - { do: render, parts: ["'a' | shout ~ lookup('pipe', 'echo piped') ~ lookup('file', 'sealed.txt') ~ lookup('vars', 'url')"] }
        - { do: render, parts: ["broken | default('none')"] }
        - { do: evaluate_again, name: url, given: "{{ said.stdout }}" }
        - { do: evaluate_again, name: literal, given: "{{ literal }}" }
        - { do: as_dict }
        - { do: read_vaulted }
      register: probed
    - name: The author's text is a condition
      probe: { do: condition, that: port == 80 }
      register: held
    - name: The host's text is not
      probe: { do: condition, that: "{{ said.stdout[3:8] }} == 42" }
      ignore_errors: true
    - name: A template stays one as a fact
      probe: { do: pass_on, name: url }
    - name: The host's text stays text as a fact
      probe: { do: pass_on, name: said }
      when: passed_on == 'http://web:80'
    - name: Remember
      probe: { do: remember }
    - name: Remember again
      probe: { do: remember }
      register: remembered
    - name: An exception fails the task
      probe: { do: crash }
      register: crashed
      ignore_errors: true
    - name: The project's plugin replaces a built-in action
      fail:
      register: replaced
    - name: Add a host
      probe: { do: give, result: { add_host: { host_name: extra, groups: [extras], host_vars: { size: 3 } } } }
    - name: Show
      debug:
        msg:
          probed: "{{ probed.results | map(attribute='value') }}"
          others: "{{ [held.value, passed_on.stdout, remembered.value, crashed.msg, replaced.value, hostvars.extra.size, groups.extras] }}"

- name: Hosts
  hosts: h1,h2
  gather_facts: false
  become: true
  environment: { ONLY_MODULES: set }
  tasks:
    - name: Start with one file
      shell: rm -rf /srv/corners && mkdir /srv/corners && install -o www-data -m 640 /dev/null /srv/corners/old
    - name: Probe
      probe: "{{ item }}"
      loop:
        - { do: streams }
        - { do: round_trip }
        - { do: place, text: one, dest: /srv/corners/old }
        - { do: place, text: one, dest: /srv/corners/old }
        - { do: place, text: two, dest: /srv/corners/old, look: true }
      register: probed
    - name: A module gets the environment
      probe: { do: module, name: command, args: { _raw_params: printenv ONLY_MODULES } }
      register: printed
    - name: A job
      probe: { do: module, name: command, args: { _raw_params: echo later } }
      async: 20
      poll: 1
      register: job
    - name: One host stands for all
      just_once:
      register: once
    - name: Show
      debug:
        msg: "{{ [probed.results | map(attribute='value'), printed.stdout_lines, job.stdout, once.value | default('unset')] }}"
