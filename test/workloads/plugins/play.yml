- hosts: fleet
  gather_facts: false
  become: true
  vars:
    workers: 4
  tasks:
    - file: {path: /srv/services, state: directory, mode: "0755"}
    - merged_json: {src: service.j2, dest: /srv/services/1.json, overrides: {port: 8001}, mode: "0644"}
    - member: {table: /srv/services/members, service: service1}
    - merged_json: {src: service.j2, dest: /srv/services/2.json, overrides: {port: 8002}, mode: "0644"}
    - member: {table: /srv/services/members, service: service2}
    - merged_json: {src: service.j2, dest: /srv/services/3.json, overrides: {port: 8003}, mode: "0644"}
    - member: {table: /srv/services/members, service: service3}
    - merged_json: {src: service.j2, dest: /srv/services/4.json, overrides: {port: 8004}, mode: "0644"}
    - member: {table: /srv/services/members, service: service4}
    - merged_json: {src: service.j2, dest: /srv/services/5.json, overrides: {port: 8005}, mode: "0644"}
    - member: {table: /srv/services/members, service: service5}
    - merged_json: {src: service.j2, dest: /srv/services/6.json, overrides: {port: 8006}, mode: "0644"}
    - member: {table: /srv/services/members, service: service6}
    - merged_json: {src: service.j2, dest: /srv/services/7.json, overrides: {port: 8007}, mode: "0644"}
    - member: {table: /srv/services/members, service: service7}
    - merged_json: {src: service.j2, dest: /srv/services/8.json, overrides: {port: 8008}, mode: "0644"}
    - member: {table: /srv/services/members, service: service8}
    - merged_json: {src: service.j2, dest: /srv/services/9.json, overrides: {port: 8009}, mode: "0644"}
    - member: {table: /srv/services/members, service: service9}
    - merged_json: {src: service.j2, dest: /srv/services/10.json, overrides: {port: 8010}, mode: "0644"}
    - member: {table: /srv/services/members, service: service10}
